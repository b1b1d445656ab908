#pragma once

#include "sim/cluster.hpp"

namespace artel::sim {

/// Submits an ended task again, with the precedents that the board has of it, after `edit` has had its way.
TaskId rerun(Cluster& cluster, TaskId earlier, const std::function<void(Workload&)>& edit);

}  // namespace artel::sim
