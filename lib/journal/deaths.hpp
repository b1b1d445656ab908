#pragma once

#include <optional>

#include "lib/journal/departures.hpp"
#include "lib/journal/view.hpp"

namespace artel {

enum class Deadliness : std::uint8_t {
  none,
  suspected,  // One more death would prove it, so it should run with no company that could share the blame.
  proven,
};

/// What a board has said of the agents, members or not.
struct PoolCounts {
  std::optional<std::uint32_t> agents;
  const Departures& departures;
  Duration uptime{};  // Of the agent that asks.
};

/// Whether a subtask kills the agents that run it: whether more of the pool's deaths have fallen in its runs than
/// chance would put there. With `blame_after`, so many deaths are proof whatever the others have suffered.
Deadliness deadliness_of(const View& view, SubtaskId subtask, Duration now, const PoolCounts& pool,
                         std::optional<std::uint32_t> blame_after);

}  // namespace artel
