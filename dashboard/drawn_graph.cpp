#include "dashboard/drawn_graph.hpp"

#include <algorithm>

#include "cli/parents.hpp"
#include "lib/base/sort_unique.hpp"

namespace artel::cli {

DrawnGraph::DrawnGraph(const Graph& graph) : revision_(graph.revision()), positions_(graph.size()) {
  const auto is_retainer = [&graph](SubtaskId subtask) { return graph[subtask].kind == SubtaskKind::retainer; };
  for (const SubtaskId subtask : graph.subtasks()) {
    if (is_retainer(subtask) || (graph.is_junction(subtask) && std::ranges::all_of(graph.followers(subtask), is_retainer)))
      continue;
    subtasks_.push_back(subtask);
    positions_[subtask] = static_cast<std::uint32_t>(subtasks_.size());
  }
}

std::optional<std::size_t> DrawnGraph::position_of(SubtaskId subtask) const {
  if (!positions_.contains(subtask) || positions_[subtask] == 0) return std::nullopt;
  return positions_[subtask] - 1;
}

std::vector<std::size_t> DrawnGraph::parents_of(const Graph& graph, SubtaskId subtask) const {
  std::vector<std::size_t> parents;
  const auto add = [&](SubtaskId parent) {
    if (positions_[parent] < positions_[subtask]) parents.push_back(positions_[parent] - 1);
  };
  graph.for_each_parent(subtask, add);
  for (const SubtaskId follower : graph.followers(subtask)) {
    if (graph[follower].kind == SubtaskKind::retainer) std::ranges::for_each(visible_parents(graph, follower), add);
  }
  sort_unique(parents);
  return parents;
}

}  // namespace artel::cli
