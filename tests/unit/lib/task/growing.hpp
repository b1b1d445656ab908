#pragma once

#include <deque>
#include <map>

#include "lib/base/error.hpp"
#include "lib/graph/growing_graph.hpp"
#include "lib/task/file/order.hpp"

namespace artel::test {

/// For each listed directory that is made, by its path, the paths of its pieces.
using Contents = std::map<std::string, std::vector<std::string>>;

/// A graph that is told of directories by their paths.
class Growing : public GrowingGraph {
 public:
  using GrowingGraph::GrowingGraph;

  Growth make(const std::string& directory, const std::vector<std::string>& paths) {
    std::vector<Piece>& pieces = pieces_.emplace_back();
    for (const std::string& path : paths) pieces.push_back({path});
    const Task& task = graph().task();
    const auto file = std::ranges::find_if(task.files, [&](const File& each) {
      return each.path == directory && each.kind == FileKind::listed && !task.subtasks[*each.maker].is_retired;
    });
    if (file == task.files.end()) throw InputError("nobody makes " + directory);
    return list(static_cast<FileId>(file - task.files.begin()), pieces);
  }

  /// As it would be posted: in order, and with neither retainers nor the retired.
  Task task() const {
    std::vector<SubtaskId> order(graph().subtasks().begin(), graph().subtasks().end());
    std::erase_if(order, [this](SubtaskId subtask) { return graph()[subtask].kind == SubtaskKind::retainer; });
    return task_file::renumbered(graph().task(), order);
  }

 private:
  std::deque<std::vector<Piece>> pieces_;
};

/// Throws the flaw, if there is one.
inline Task grow_task(const Task& posted, const Contents& contents) {
  Growing growing(posted);
  for (const auto& [directory, paths] : contents) {
    if (!growing.flaw()) growing.make(directory, paths);
  }
  if (growing.flaw()) throw InputError(*growing.flaw());
  return growing.task();
}

}  // namespace artel::test
