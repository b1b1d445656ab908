#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// Writes a new wanted notice if the rest of the task could use other cores than the last one said.
void update_wanted_notice(Replica& replica, std::span<const SubtaskId> stragglers);

}  // namespace artel
