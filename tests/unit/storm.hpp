#pragma once

#include "sim/soak/faults.hpp"
#include "sim/soak/random_workload.hpp"

namespace artel::sim {

/// Four agents and a random task, after 15 seconds of faults that are yet to be healed.
struct Storm : Cluster {
  explicit Storm(std::uint64_t seed) : Cluster(seed) {
    start_agents(4);
    task = user.submit(random_workload(world.random, std::vector<Resources>(1), true));
    inject_faults(*this, 15s);
  }

  TaskId task{};
};

}  // namespace artel::sim
