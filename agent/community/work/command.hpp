#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// All that a host needs to run a ready subtask.
Command command_for(const Replica& replica, SubtaskId subtask);

}  // namespace artel
