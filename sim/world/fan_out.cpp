#include "sim/world/fan_out.hpp"

#include <algorithm>
#include <deque>

#include "lib/task/file/order.hpp"
#include "lib/task/file/posting.hpp"

namespace artel::sim {
namespace {

task_file::Spec spec_of(const std::string& source) {
  return task_file::read_spec(task_file::Document(source).root(), "fan-out", {}, {});
}

Task posted_from(const task_file::Spec& spec, const std::string& source) {
  task_file::Recipe recipe{.source = source};
  Task posted = task_file::expand_for_posting(spec, recipe, task_file::Disk(std::vector<std::string>{"seed"}));
  for (File& file : posted.files) {
    if (!file.maker) file.shipped = Blob{digest_from(1), 1000};
  }
  return posted;
}

}  // namespace

Task expanded(const Task& task, const Lister& list) {
  GrowingGraph growing(task);
  const Task& grown = growing.graph().task();
  std::deque<std::vector<Piece>> listings;
  for (std::size_t index = 0; index < grown.files.size(); ++index) {
    const auto file = static_cast<FileId>(index);
    const auto paths = grown.files[file].kind == FileKind::listed ? list(grown.files[file].path) : std::nullopt;
    if (!paths) continue;
    std::vector<Piece>& pieces = listings.emplace_back();
    for (const std::string& path : *paths) pieces.push_back({path});
    growing.list(file, pieces);
  }
  if (growing.flaw()) throw InputError(*growing.flaw());
  return task_file::renumbered(grown, growing.graph().subtasks());
}

Workload until_loops(const std::string& source, const std::vector<std::int64_t>& last_rounds, Behaviour behaviour) {
  GrowingGraph growing(posted_from(spec_of(source), source));
  LoopState loops;
  for (const std::int64_t last : last_rounds) {
    loops.horizons.push_back(round_of(loops.last_rounds.size(), last));
    loops.last_rounds.push_back(std::to_string(last));
  }
  loops.horizons.emplace_back();
  growing.restart(loops);
  if (growing.flaw()) throw InputError(*growing.flaw());

  Workload workload{task_file::renumbered(growing.graph().task(), growing.graph().subtasks())};
  for (const Subtask& subtask : workload.task.subtasks) {
    behaviour.leaves_out = std::ranges::count(loops.horizons, subtask.round) == 0;
    workload.behaviours.push_back(behaviour);
  }
  workload.has_its_results = true;
  return workload;
}

Workload fan_out(const std::string& source, std::size_t pieces, Behaviour behaviour) {
  const task_file::Spec spec = spec_of(source);
  Workload workload{expanded(posted_from(spec, source), [pieces](const std::string& directory) {
    std::vector<std::string> paths;
    for (std::size_t piece = 0; piece < pieces; ++piece) paths.push_back(directory + std::to_string(piece));
    return paths;
  })};
  workload.behaviours.assign(workload.task.subtasks.size(), behaviour);
  workload.has_its_results = true;
  // With fewer pieces, some that are read here would have no reader.
  if (!spec.results) workload.want_every_output();
  return workload;
}

}  // namespace artel::sim
