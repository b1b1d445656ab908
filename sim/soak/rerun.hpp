#pragma once

#include "sim/world/cluster.hpp"

namespace artel::sim {

/// Submits an ended task again, with the cached runs that the board has of it, after `edit` has had its way.
TaskId rerun(Cluster& cluster, TaskId earlier, const std::function<void(Workload&)>& edit);

}  // namespace artel::sim
