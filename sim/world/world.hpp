#pragma once

#include "board/effects.hpp"
#include "sim/soak/checker.hpp"
#include "sim/world/bulk_channel.hpp"
#include "sim/world/network.hpp"
#include "sim/world/trace.hpp"

namespace artel::sim {

/// What all simulated machines have around them.
struct World {
  explicit World(std::uint64_t seed) : random(seed) {}

  EventQueue events;
  Random random;
  Trace trace;
  Timing timing;
  std::vector<Address> boards;
  Duration keep = keep_default;                       // For the boards that start from now on.
  std::size_t history_bytes = history_bytes_default;  // Likewise.
  std::size_t part_bytes = part_bytes_default;        // Likewise, and for agents.
  Ledgers ledgers;
  Checker checker{ledgers};
  Links links{events};
  Network network{*this};
  BulkChannel bulk{*this};
};

}  // namespace artel::sim
