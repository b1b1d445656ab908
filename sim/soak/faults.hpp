#pragma once

#include "sim/world/cluster.hpp"

namespace artel::sim {

/// Picks some kinds of fault and their rates, and inflicts them for this long. `Cluster::heal` must follow.
void inject_faults(Cluster& cluster, Duration duration);

/// Crashes one agent, and does nothing else. It waits for a hand-over, which is when a crash confuses the most.
void crash_one_agent(Cluster& cluster, Duration within);

}  // namespace artel::sim
