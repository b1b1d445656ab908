#pragma once

#include <span>

#include "sim/world/workload.hpp"

namespace artel::sim {

/// A graph of up to some dozens of subtasks, each of which fits one of these nodes.
Workload random_workload(Random& random, std::span<const Resources> nodes, bool may_kill_agents);

/// Loops with `until` that are long enough for their early rounds to be settled.
Workload long_loops(Random& random);

Resources random_node(Random& random);
/// Needs that the node satisfies.
Resources needs_within(Random& random, const Resources& node);

}  // namespace artel::sim
