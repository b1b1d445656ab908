#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// With these values for its loop, or none.
std::vector<Variable> variables_for_rule(const Replica& replica, RuleId rule, std::span<const std::string> values);

/// All that a host needs to run a ready subtask.
Command command_for(const Replica& replica, SubtaskId subtask);

}  // namespace artel
