#pragma once

#include "lib/plan/planners/model.hpp"

namespace artel::planning {

struct Listed {
  std::pair<double, double> turn;  // The lowest goes first, then the earlier job.
  std::optional<WorkerId> worker;  // With none, or one that does not fit, it goes where it ends soonest.
  double latest_start = never;     // So it does if its worker would start it later than this.
};

/// Of the jobs whose parents are placed, gives the next in turn the first gap that it fits.
Plan plan_from_list(const Model& model, const Table<JobId, Listed>& list);

/// Topcuoglu, Hariri and Wu's insertion-based HEFT: the list is by upward rank, with mean costs.
Plan plan_by_heft(const Model& model);

/// With the same workers and order.
Plan plan_like(const Model& model, const Plan& plan);

}  // namespace artel::planning
