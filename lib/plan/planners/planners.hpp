#pragma once

#include "lib/plan/planners/problem.hpp"

namespace artel::planning {

enum class Method : std::uint8_t { automatic, chains, heft, descent, anneal, exhaustive };

inline constexpr std::size_t exhaustive_jobs_max = 12;

/// The same problem and search give the same plan.
struct Search {
  Method method = Method::automatic;
  std::uint64_t seed = 0;
  /// A step is one job, edge or core looked at: some 300 million a second. A first plan is made however few there are.
  std::uint64_t steps = 0;
  /// For descent, anneal and automatic, which never end worse than it. Only its workers and the order of its starts
  /// count, so its times may be stale. A job whose worker is unknown or unfit goes where it ends soonest.
  std::optional<Plan> from;
};

/// About what a first plan costs: compare it with what you can afford before you ask for one.
std::uint64_t steps_for_first_plan(const Problem& problem);

/// The earliest finish that the method finds with all the workers. Only chains looks at the deadline.
/// Throws InputError if the problem is too large for an exhaustive search.
Plan make_plan(const Problem& problem, const Search& search);

/// The times that follow from another plan's workers and order, as for `Search::from`.
Plan retime(const Problem& problem, const Plan& plan);

struct Staffing {
  std::vector<WorkerId> workers;  // Those to whom the plan gives a job, rising.
  Plan plan;
  bool is_on_time = true;
};

/// The fewest workers, taken strongest first, whose plan meets the deadline. With no deadline, or one that cannot be
/// met, it is the fastest plan. Those left out still serve their existing inputs.
Staffing fewest_workers(const Problem& problem, const Search& search);

/// No plan ends sooner.
double lower_bound(const Problem& problem);

}  // namespace artel::planning
