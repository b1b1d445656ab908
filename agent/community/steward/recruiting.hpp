#pragma once

#include "agent/community/replica.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/pool_news.hpp"

namespace artel {

/// Writes a new wanted notice if the rest of the task should have other cores than the last one said: the
/// fewest that meet its deadline, or else all that shorten it.
void update_wanted_notice(Replica& replica, const PoolNews& pool, const Reservations& reservations,
                          std::span<const SubtaskId> stragglers, std::vector<AgentTag> called);

}  // namespace artel
