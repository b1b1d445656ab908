#pragma once

#include "lib/wire/effects.hpp"

namespace artel {

/// The moment of the event in hand.
struct AgentClock {
  Timing timing;
  TimePoint now;
  /// Silence is counted in these and not in time, so an agent that was paused blames nobody for the gap.
  std::uint64_t beat = 0;
};

}  // namespace artel
