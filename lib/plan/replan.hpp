#pragma once

#include "lib/plan/list_planner.hpp"

namespace artel {

/// A plan that starts from the present owners, and keeps each strip with its state. It moves what has no owner, and
/// what an owner has beyond its share; and more only for a clear gain. `after_a_loss` it moves no more from the living
/// than the lost have left.
Schedule replan(const Graph& graph, const Situation& situation, bool after_a_loss);

/// How many times as long a plan may take, before one that takes strips apart is preferred. Their files then cross the
/// network at every step, which costs more than any plan can see.
inline constexpr double strip_loyalty = 1.45;

}  // namespace artel
