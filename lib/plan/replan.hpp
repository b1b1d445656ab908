#pragma once

#include "lib/plan/list_planner.hpp"

namespace artel {

/// A plan that starts from the present owners, and keeps each strip with its state. It moves what has no owner, and
/// what an owner has beyond its share; and more only for a clear gain. `after_a_loss` it moves no more from the living
/// than the lost have left.
Schedule replan(const Graph& graph, const Situation& situation, bool after_a_loss);

}  // namespace artel
