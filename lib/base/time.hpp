#pragma once

#include <chrono>

namespace artel {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;

/// A reading of one node's own clock. Clocks need not agree, so only durations cross the wire.
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace artel
