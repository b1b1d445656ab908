#include "lib/graph/graph.hpp"

#include <algorithm>

#include "lib/base/hash.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/task/file/order.hpp"

namespace artel {
namespace {

/// The dropped edges are sorted, so that each list is walked once.
template <class Parent>
void update_children(Table<Parent, Few<SubtaskId>>& children, const std::vector<std::pair<Parent, SubtaskId>>& added,
                     const std::vector<std::pair<Parent, SubtaskId>>& dropped) {
  for (auto next = dropped.begin(); next != dropped.end();) {
    const Parent parent = next->first;
    const auto edges = std::ranges::equal_range(next, dropped.end(), parent, {}, &std::pair<Parent, SubtaskId>::first);
    erase_if(children[parent],
             [&](SubtaskId child) { return std::ranges::binary_search(edges, std::pair(parent, child)); });
    next = edges.end();
  }
  for (const auto& [parent, child] : added) children[parent].push_back(child);
}

}  // namespace

Graph::Graph(Task task)
    : task_(std::move(task)), readers_(task_.files.size()), followers_(size()), is_result_(task_.files.size()) {
  for (const FileId result : task_.results) is_result_[result] = true;
  order_.reserve(size());
  for (const SubtaskId subtask : task_.subtasks.ids()) {
    order_.push_back(subtask);
    for (const FileId input : (*this)[subtask].inputs) readers_[input].push_back(subtask);
    for (const SubtaskId parent : (*this)[subtask].after) followers_[parent].push_back(subtask);
    if (!is_command(subtask)) continue;
    ++commands_;
    if (task_.grows()) by_key_.emplace(key(subtask), subtask);
  }
}

void Graph::follow(const Growth& growth) {
  readers_.resize(task_.files.size());
  is_result_.resize(task_.files.size());
  followers_.resize(size());
  is_counted_.resize(size());
  update_children(readers_, growth.added.inputs, growth.dropped.inputs);
  update_children(followers_, growth.added.afters, growth.dropped.afters);
  for (const FileId result : growth.dropped.results) is_result_[result] = false;
  for (const FileId result : growth.added.results) is_result_[result] = true;
  for (const FileId file : growth.dropped.kept) kept_.erase(file);
  kept_.insert(growth.added.kept.begin(), growth.added.kept.end());
  for (const SubtaskId subtask : growth.subtasks) {
    const bool counts = is_command(subtask) && !(*this)[subtask].is_retired;
    if (is_counted_[subtask] == counts) continue;
    is_counted_[subtask] = counts;
    counts ? ++commands_ : --commands_;
    if (counts && task_.grows()) by_key_.emplace(key(subtask), subtask);
  }
  task_.is_open() ? void(order_.insert(order_.end(), growth.subtasks.begin(), growth.subtasks.end())) : order_.clear();
  ++revision_;
}

std::span<const SubtaskId> Graph::subtasks() const {
  if (order_.empty() && revision_ > 0 && task_.grows()) order_ = task_file::parents_first(task_);
  return order_;
}

SubtaskKey Graph::key(SubtaskId command) const {
  return task_.grows() ? key_by_name(task_, command) : SubtaskKey{index_of(command)};
}

std::optional<SubtaskId> Graph::find(SubtaskKey key) const {
  if (!task_.grows()) {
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
  const std::span<const SubtaskId> order = graph.subtasks();
  for (std::size_t index = order.size(); index-- > 0;) {
    const SubtaskId subtask = order[index];
    ranks[subtask] += cost[subtask];
    graph.for_each_parent(subtask, [&](SubtaskId parent) { ranks[parent] = std::max(ranks[parent], ranks[subtask]); });
  }
  return ranks;
}

}  // namespace artel
