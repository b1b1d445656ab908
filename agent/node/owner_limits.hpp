#pragma once

#include <cstdint>
#include <optional>

#include "lib/base/time.hpp"

namespace artel {

/// What a node's owner asks of its agent.
struct OwnerLimits {
  /// What running subtasks get when the agent withdraws. More wastes less work, and keeps the owner waiting.
  Duration grace = 10s;
  /// What it then gets to park the files that nobody else has. Any that are left are made again.
  Duration park_time = 1min;
  /// How long runs stay paused while the owner is active. More saves more of them, and holds their memory longer.
  Duration pause = 5min;
  std::optional<Duration> time_limit;  // From Booted until it is gone.
  std::optional<Duration> idle_timeout;
  bool when_idle = false;             // It takes work only once it has heard that the owner is away.
  std::optional<std::uint64_t> disk;  // Bytes of stored files.
};

}  // namespace artel
