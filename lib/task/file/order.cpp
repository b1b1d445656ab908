#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>

#include "lib/task/file/draft.hpp"

namespace artel::task_file {
namespace {

/// An edge leads from a subtask to one that it waits on.
using Waits = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, std::uint32_t, std::uint32_t>;

Waits waits_of(const Task& task) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    for (const FileId input : task.subtasks[subtask].inputs) {
      if (const auto& maker = task.files[input].maker) edges.emplace_back(index_of(subtask), index_of(*maker));
    }
    for (const SubtaskId parent : task.subtasks[subtask].after) edges.emplace_back(index_of(subtask), index_of(parent));
  }
  return {boost::edges_are_sorted, edges.begin(), edges.end(), static_cast<std::uint32_t>(task.subtasks.size())};
}

/// Any edge of the cycle may be the mistake, so all are shown, each with the file that makes it.
[[noreturn]] void refuse_cycle(const Spec& spec, const Task& task, std::span<const SubtaskId> cycle) {
  std::string names = name_of(task, cycle.front());
  std::string reasons;
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    const SubtaskId parent = cycle[(i + 1) % cycle.size()];
    const std::vector<FileId>& inputs = task.subtasks[cycle[i]].inputs;
    const auto input = std::ranges::find_if(inputs, [&](FileId file) { return task.files[file].maker == parent; });
    names += " -> " + name_of(task, parent);
    reasons += i == 0 ? "" : ", ";
    reasons += input == inputs.end() ? "after " + name_of(task, parent) : "input " + quote(task.files[*input].path);
  }
  refuse_at(spec.rules[task.subtasks[cycle.front()].rule].line,
            "subtasks wait on each other in a cycle: {}; remove one of: {}", names, reasons);
}

/// A depth-first search finishes each subtask after all that it waits on.
struct Visitor : boost::default_dfs_visitor {
  const Spec* spec;
  const Task* task;
  std::vector<SubtaskId>* finished;
  std::vector<SubtaskId> path;

  void discover_vertex(std::uint32_t vertex, const Waits& /*waits*/) { path.push_back(SubtaskId{vertex}); }
  void finish_vertex(std::uint32_t vertex, const Waits& /*waits*/) {
    path.pop_back();
    finished->push_back(SubtaskId{vertex});
  }
  void back_edge(Waits::edge_descriptor edge, const Waits& waits) const {
    refuse_cycle(*spec, *task, {std::ranges::find(path, SubtaskId{target(edge, waits)}), path.end()});
  }
};

}  // namespace

Task put_in_order(const Spec& spec, Task task) {
  std::vector<SubtaskId> order;
  std::vector<boost::default_color_type> colors(task.subtasks.size());
  boost::depth_first_search(waits_of(task), Visitor{{}, &spec, &task, &order}, colors.data());

  Table<SubtaskId, SubtaskId> renumbered(order.size());
  Table<SubtaskId, Subtask> subtasks;
  subtasks.reserve(order.size());
  for (const SubtaskId old : order) {
    for (SubtaskId& parent : task.subtasks[old].after) parent = renumbered[parent];
    renumbered[old] = subtasks.add(std::move(task.subtasks[old]));
  }
  task.subtasks = std::move(subtasks);
  for (File& file : task.files) {
    if (file.maker) file.maker = renumbered[*file.maker];
  }
  return task;
}

}  // namespace artel::task_file
