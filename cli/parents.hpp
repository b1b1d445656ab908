#pragma once

#include <set>

#include "lib/graph/graph.hpp"

namespace artel::cli {

/// The commands and placeholders that a subtask waits on directly, as its user sees it: junctions are looked through.
inline std::set<SubtaskId> visible_parents(const Graph& graph, SubtaskId subtask) {
  std::set<SubtaskId> parents;
  graph.for_each_parent(subtask, [&](SubtaskId parent) {
    if (!graph.is_junction(parent)) return void(parents.insert(parent));
    graph.for_each_parent(parent, [&](SubtaskId behind) { parents.insert(behind); });
  });
  return parents;
}

}  // namespace artel::cli
