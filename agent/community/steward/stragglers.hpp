#pragma once

#include <vector>

#include "agent/community/replica.hpp"

namespace artel {

/// It has taken far longer than it should, and has yet to get its backup.
bool has_a_late_run(const View& view, SeatId seat, Duration now);

/// The subtasks that hold the task up by running far longer than their siblings, and have had no backup.
std::vector<SubtaskId> find_stragglers(const View& view, Duration now);

/// Seizes each for the fastest other member with a free core, if there is one. The first run goes on.
void back_up(Replica& replica, std::span<const SubtaskId> stragglers);

}  // namespace artel
