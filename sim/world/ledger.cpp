#include "sim/world/ledger.hpp"

#include <algorithm>

#include "sim/world/batches.hpp"
#include "sim/world/fan_out.hpp"

namespace artel::sim {

Ledger::Ledger(TaskId task, Workload work) : workload(std::move(work)), runs(workload.task.subtasks.size()) {
  if (!workload.has_its_results) workload.want_the_leaves();
  whole = std::make_shared<const Graph>(workload.task);
  const auto unmade = [](const std::string& /*directory*/) { return std::nullopt; };
  graph = workload.task.grows() ? std::make_shared<const Graph>(expanded(workload.task, unmade)) : whole;
  graph_blob = {digest_from(index_of(task)), 100 * graph->size()};
  if (workload.batch_size > 0) {
    graph = std::make_shared<const Graph>(opening_of(workload.task));
    batches = batches_of(workload.task, workload.batch_size);
  }
  for (const FileId file : workload.task.files.ids()) files_[workload.task.files[file].path] = file;
  for (const SubtaskId subtask : whole->subtasks()) {
    const Rare<Few<FileId>>& required = (*whole)[subtask].required;
    if (required && std::ranges::any_of(*required, [this](FileId file) { return is_absent(file); }))
      skipped_.insert(subtask);
  }
}

bool Ledger::is_absent(FileId file) const {
  const File& facts = workload.task.files[file];
  return facts.maker &&
         (is_skipped(*facts.maker) || (facts.is_optional && workload.behaviours[*facts.maker].leaves_out));
}

std::size_t Ledger::count(SubtaskId subtask, RunOutcome outcome) const {
  return static_cast<std::size_t>(std::ranges::count(runs[subtask], outcome, &RunRecord::outcome));
}

std::size_t Ledger::own_failures(SubtaskId subtask) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      runs[subtask], [](const RunRecord& run) { return run.outcome == RunOutcome::failed && !run.is_sabotaged; }));
}

std::vector<const RunRecord*> Ledger::successes(SubtaskId subtask) const {
  std::vector<const RunRecord*> found;
  if (earlier != nullptr) found = earlier->successes(subtask);
  for (const RunRecord& run : runs[subtask]) {
    if (run.outcome == RunOutcome::succeeded) found.push_back(&run);
  }
  return found;
}

}  // namespace artel::sim
