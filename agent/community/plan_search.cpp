#include "agent/community/plan_search.hpp"

namespace artel {

PlanFound search_plan(const SearchPlan& request) {
  const double to_beat = request.ratio_to_beat * planning::retime(request.problem, *request.search.from).makespan;
  if (planning::lower_bound(request.problem) > to_beat) return {request.seat};
  planning::Plan plan = planning::make_plan(request.problem, request.search);
  return {request.seat, plan.makespan <= to_beat ? std::optional(std::move(plan)) : std::nullopt};
}

}  // namespace artel
