#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// With these values for its loop, or none.
std::vector<Variable> variables_for_rule(const Replica& replica, RuleId rule, std::span<const std::string> values);

/// All that a host needs to run a ready subtask.
Command command_for(const View& view, SubtaskId subtask, TaskId id, const std::string& agent);

}  // namespace artel
