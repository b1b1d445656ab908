#pragma once

#include "lib/plan/planners/problem.hpp"

namespace artel::planning {

class Model;

/// A critical path through free jobs, dated backward from the job that it leads into, or from the deadline.
struct Chain {
  std::vector<JobId> jobs;         // Each a parent of the next.
  std::vector<double> starts;      // The latest that are in time.
  std::optional<WorkerId> worker;  // The strongest that can deliver it in time, if any can.
};

/// Every job is in one. They come in the order of claiming, so the first is the critical path.
std::vector<Chain> claim_chains(const Problem& problem, double deadline);

/// Starts each claimed job as soon as it can. One that nobody claimed, or that would miss its date, is free again, and
/// goes where it ends soonest.
Plan plan_by_chains(const Model& model, double deadline);

}  // namespace artel::planning
