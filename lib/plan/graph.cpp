#include "lib/plan/graph.hpp"

#include <algorithm>
#include <numeric>

namespace artel {

template <class Id>
Graph::Index::Index(const Task& task, std::size_t keys, std::vector<Id> Subtask::* list) : starts_(keys + 1) {
  for (const Subtask& subtask : task.subtasks) {
    for (const Id key : subtask.*list) ++starts_[index_of(key) + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  subtasks_.resize(starts_.back());
  std::vector<std::size_t> next = starts_;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    for (const Id key : task.subtasks[subtask].*list) subtasks_[next[index_of(key)]++] = subtask;
  }
}

Graph::Graph(Task task)
    : task_(std::move(task)),
      readers_(task_, task_.files.size(), &Subtask::inputs),
      followers_(task_, task_.subtasks.size(), &Subtask::after),
      is_result_(task_.files.size()) {
  for (const FileId result : task_.results) is_result_[result] = true;
}

Table<SubtaskId, Duration> upward_ranks(const Graph& graph, const Table<SubtaskId, Duration>& cost) {
  Table<SubtaskId, Duration> ranks(graph.size());
  for (std::size_t index = graph.size(); index-- > 0;) {
    const auto subtask = static_cast<SubtaskId>(index);
    ranks[subtask] += cost[subtask];
    graph.for_each_parent(subtask, [&](SubtaskId parent) { ranks[parent] = std::max(ranks[parent], ranks[subtask]); });
  }
  return ranks;
}

}  // namespace artel
