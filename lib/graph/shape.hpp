#pragma once

#include "lib/graph/graph.hpp"

namespace artel {

/// What `check` reports, of commands alone. Times add up the declared estimates.
struct Shape {
  std::size_t commands = 0;
  std::size_t edges = 0;  // Pairs of commands, however many files pass between them.
  Duration work{};
  Duration critical_path{};
  bool grows = false;  // It has placeholders.
};
Shape shape_of(const Graph& graph);

/// What a subtask waits on directly, sorted and each once.
std::vector<SubtaskId> parents_of(const Graph& graph, SubtaskId subtask);

}  // namespace artel
