#pragma once

#include "sim/world/cluster.hpp"

namespace artel::sim {

/// Before any agent starts: puts most into clusters, and adds one or two brokers and some providers.
void open_random_market(Cluster& cluster);

/// Most often gives it estimates and a budget.
void put_on_the_market(Random& random, Workload& workload);

/// May take a whole cluster down for a while. Until the pool is healed, now and then kills a party just as it sends or
/// is sent one of the market's messages.
void disturb_trade(Cluster& cluster);

}  // namespace artel::sim
