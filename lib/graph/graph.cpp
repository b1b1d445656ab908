#include "lib/graph/graph.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/hash.hpp"
#include "lib/base/sort_unique.hpp"

namespace artel {

template <class Id>
Graph::Index::Index(const Task& task, std::size_t keys, Few<Id> Subtask::* list) : starts_(keys + 1) {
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
  for (const FileId file : task_.files.ids()) {
    if (task_.files[file].kind == FileKind::listed) listed_.push_back(file);
  }
  for (const SubtaskId subtask : subtasks()) {
    if (!is_command(subtask)) continue;
    ++commands_;
    if (!listed_.empty()) by_key_.emplace(key(subtask), subtask);
  }
}

SubtaskKey Graph::key(SubtaskId command) const {
  if (listed_.empty()) return SubtaskKey{index_of(command)};
  std::uint64_t hash = hash_in(0, task_.rule_of(command).name);
  for (const std::string& value : (*this)[command].values) hash = hash_in(hash, value);
  return SubtaskKey{hash};
}

std::optional<SubtaskId> Graph::find(SubtaskKey key) const {
  if (listed_.empty()) {
    const auto subtask = static_cast<SubtaskId>(key);
    return index_of(key) < size() && is_command(subtask) ? std::optional(subtask) : std::nullopt;
  }
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<FileId> Graph::all_inputs(SubtaskId subtask) const {
  std::vector<FileId> inputs((*this)[subtask].inputs.begin(), (*this)[subtask].inputs.end());
  for (const SubtaskId parent : (*this)[subtask].after) {
    if (is_junction(parent)) inputs.insert(inputs.end(), (*this)[parent].inputs.begin(), (*this)[parent].inputs.end());
  }
  sort_unique(inputs);
  return inputs;
}

std::span<const FileId> Graph::declared_outputs(SubtaskId subtask) const {
  const Few<FileId>& outputs = (*this)[subtask].outputs;
  const auto is_declared = [this](FileId output) { return task_.files[output].kind != FileKind::piece; };
  return {outputs.begin(), std::ranges::partition_point(outputs, is_declared)};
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
