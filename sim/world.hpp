#pragma once

#include "board/effects.hpp"
#include "sim/checker.hpp"
#include "sim/network.hpp"
#include "sim/passing.hpp"
#include "sim/trace.hpp"

namespace artel::sim {

/// What all simulated machines have around them.
struct World {
  explicit World(std::uint64_t seed) : random(seed) {}

  Timeline timeline;
  Random random;
  Trace trace;
  Timing timing;
  std::vector<Address> boards;
  Duration keep = keep_default;                 // For the boards that start from now on.
  std::size_t part_bytes = part_bytes_default;  // Likewise, and for agents.
  Ledgers ledgers;
  Checker checker{ledgers};
  Links links{timeline};
  Network network{*this};
  Passing passing{*this};
};

}  // namespace artel::sim
