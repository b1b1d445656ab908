#pragma once

#include <map>
#include <optional>

#include "lib/journal/departures.hpp"
#include "lib/plan/fair_share.hpp"

namespace artel {

/// What a board last said of the pool, as in Notices.
struct PoolNews {
  std::optional<std::uint32_t> size;  // In agents.
  std::uint32_t tasks = 0;
  Departures departures;
  std::map<TaskId, Entitlement> entitlements;  // Of each task that the agent has a seat in, or applies for.
  std::uint64_t revision = 0;                  // Rises with every message.

  double share_of(TaskId task) const { return entitlements.at(task).share; }
};

}  // namespace artel
