#pragma once

#include "agent/community/effects.hpp"

namespace artel {

/// The slow part of a SearchPlan, for a host to run off its loop. It depends on nothing but the request.
PlanFound search_plan(const SearchPlan& request);

}  // namespace artel
