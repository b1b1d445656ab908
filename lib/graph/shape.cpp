#include "lib/graph/shape.hpp"

#include <algorithm>
#include <map>

#include "lib/base/sort_unique.hpp"

namespace artel {
namespace {

/// Counts the commands that a command waits on, without walking a junction for each that is after it.
class ParentCounter {
 public:
  explicit ParentCounter(const Graph& graph) : graph_(graph) {}

  std::size_t count(SubtaskId command) {
    const std::vector<SubtaskId> parents = parents_of(graph_, command);
    std::vector<SubtaskId> junctions;
    for (const SubtaskId parent : parents) {
      if (!graph_.is_junction(parent)) continue;
      junctions.push_back(parent);
      if (!behind_.contains(parent)) behind_[parent] = parents_of(graph_, parent);
    }
    if (junctions.empty()) return count_outside(parents, {});

    // The largest come first, so that many lists start alike.
    std::ranges::stable_sort(junctions, std::greater(), [&](SubtaskId junction) { return behind_[junction].size(); });
    std::size_t total = count_outside(parents, junctions);
    for (; !junctions.empty(); junctions.pop_back()) {
      const auto [known, is_new] = added_by_last_.try_emplace(junctions);
      if (is_new)
        known->second = count_outside(behind_[junctions.back()], std::span(junctions).first(junctions.size() - 1));
      total += known->second;
    }
    return total;
  }

 private:
  std::size_t count_outside(const std::vector<SubtaskId>& parents, std::span<const SubtaskId> junctions) const {
    return static_cast<std::size_t>(std::ranges::count_if(parents, [&](SubtaskId parent) {
      const auto holds_it = [&](SubtaskId junction) {
        return std::ranges::binary_search(behind_.at(junction), parent);
      };
      return graph_.is_command(parent) && std::ranges::none_of(junctions, holds_it);
    }));
  }

  const Graph& graph_;
  std::map<SubtaskId, std::vector<SubtaskId>> behind_;  // Each junction's parents.
  /// For a list of junctions, how many commands lie behind the last and behind none of the others.
  std::map<std::vector<SubtaskId>, std::size_t> added_by_last_;
};

}  // namespace

std::vector<SubtaskId> parents_of(const Graph& graph, SubtaskId subtask) {
  std::vector<SubtaskId> parents;
  graph.for_each_parent(subtask, [&](SubtaskId parent) { parents.push_back(parent); });
  sort_unique(parents);
  return parents;
}

Shape shape_of(const Graph& graph) {
  Shape shape;
  ParentCounter parents(graph);
  Table<SubtaskId, Duration> cost(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    shape.grows = shape.grows || graph[subtask].kind == SubtaskKind::placeholder;
    if (!graph.is_command(subtask)) continue;
    ++shape.commands;
    shape.edges += parents.count(subtask);
    cost[subtask] = graph.task().estimate_of(subtask).value_or(0s);
    shape.work += cost[subtask];
  }
  for (const Duration rank : upward_ranks(graph, cost)) shape.critical_path = std::max(shape.critical_path, rank);
  return shape;
}

}  // namespace artel
