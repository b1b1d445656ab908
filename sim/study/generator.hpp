#pragma once

#include "sim/study/scenario.hpp"

namespace artel::sim {

/// What can be varied in a generated scenario. The defaults are the middle of the experiment's sweep.
struct Recipe {
  std::uint32_t nodes = 16;
  std::uint32_t boards = 1;
  std::uint32_t coupling = 5;
  Duration churn = 60s;  // The mean time between changes of one node. Zero for none.
  double load = 1;       // The work that arrives, over what the pool could do.
  Duration duration = 400s;
  Duration board_down{};  // From the middle of that on.
  bool has_loops = false;
};

/// Privately owned machines, and a stream of tasks with deadlines. Throws InputError if that is too large.
Scenario generate(const Recipe& recipe, std::uint64_t seed);

}  // namespace artel::sim
