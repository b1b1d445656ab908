#pragma once

#include <span>

#include "lib/graph/graph.hpp"
#include "lib/plan/offer.hpp"

namespace artel {

/// Upward ranks, raised for subtasks that must queue for something scarce, and for all that they wait on: by the time
/// that this queue takes on these offers. The scarce thing is then put to work first, and other work fills the gaps.
Table<SubtaskId, Duration> ranks_on(const Graph& graph, const Table<SubtaskId, Duration>& work,
                                    std::span<const Offer> offers);

}  // namespace artel
