#pragma once

#include <optional>

#include "lib/graph/graph.hpp"

namespace artel {

/// The parent whose work a subtask carries on: `step[3,7]` for `step[4,7]`, rather than its neighbours. It is the one
/// that shares the most loop values, or else the only one. Such links, round after round, form a *strip*.
std::optional<SubtaskId> lead_of(const Graph& graph, SubtaskId subtask);

}  // namespace artel
