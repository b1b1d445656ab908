#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// Gives ready subtasks of the rules with `at_most` their permits, as far as those have room, each to the member that
/// should start it soonest.
void issue_permits(Replica& replica);

}  // namespace artel
