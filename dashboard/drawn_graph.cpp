#include "dashboard/drawn_graph.hpp"

#include "lib/base/sort_unique.hpp"
#include "lib/task/file/order.hpp"

namespace artel::cli {
namespace {

/// As in a posted task, each placeholder itself has what its subtasks might read.
Task without_retainers(const Graph& graph) {
  Task task{.subtasks = graph.task().subtasks, .files = graph.task().files};
  std::map<SubtaskId, task_file::Links> certain;
  for (const SubtaskId id : graph.subtasks()) {
    if (graph[id].kind != SubtaskKind::placeholder) continue;
    Subtask& placeholder = task.subtasks[id];
    certain[id] = {{placeholder.inputs.begin(), placeholder.inputs.end()},
                   {placeholder.after.begin(), placeholder.after.end()}};
    for (const SubtaskId follower : graph.followers(id)) {
      if (graph[follower].kind != SubtaskKind::retainer) continue;
      for (const FileId input : graph[follower].inputs) placeholder.inputs.push_back(input);
      for (const SubtaskId parent : graph[follower].after) placeholder.after.push_back(parent);
      task.subtasks[follower] = {.is_retired = true};
    }
  }
  task_file::drop_unlikely_links(task, std::move(certain));
  return task;
}

}  // namespace

DrawnGraph::DrawnGraph(const Graph& graph) : revision_(graph.revision()), positions_(graph.size()) {
  if (graph.task().grows()) {
    const Task task = without_retainers(graph);
    draw(task, task_file::parents_first(task));
  } else {
    draw(graph.task(), graph.subtasks());
  }
}

void DrawnGraph::draw(const Task& task, std::span<const SubtaskId> order) {
  Table<SubtaskId, bool> has_followers(task.subtasks.size());
  for (const SubtaskId subtask : order) {
    for (const SubtaskId parent : task.subtasks[subtask].after) has_followers[parent] = true;
  }
  for (const SubtaskId subtask : order) {
    if (task.subtasks[subtask].kind == SubtaskKind::junction && !has_followers[subtask]) continue;
    std::vector<std::uint32_t> parents;
    task.for_each_parent(subtask, [&](SubtaskId parent) { parents.push_back(positions_[parent] - 1); });
    sort_unique(parents);
    parents_.emplace_back(parents);
    subtasks_.push_back(subtask);
    positions_[subtask] = static_cast<std::uint32_t>(subtasks_.size());
  }
}

std::optional<std::size_t> DrawnGraph::position_of(SubtaskId subtask) const {
  if (!positions_.contains(subtask) || positions_[subtask] == 0) return std::nullopt;
  return positions_[subtask] - 1;
}

}  // namespace artel::cli
