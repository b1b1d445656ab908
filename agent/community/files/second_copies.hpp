#pragma once

#include <optional>

#include "agent/community/replica.hpp"
#include "agent/node/node.hpp"
#include "lib/journal/view.hpp"

namespace artel {

/// What losing this node would cost if it had just run the subtask: that run, and those behind it that have no copy.
Duration exposure_after(const View& view, SubtaskId subtask, Duration run_time);

/// The file is still wanted, is not on the board, and would cost more to make again than to copy.
bool deserves_second_copy(const View& view, FileId file);

/// The member that should fetch a copy now. None if there are two already, or a reader elsewhere will fetch one anyway.
/// A file's exposure counts on its ancestors' copies, so once a member has gone since, any small one is worth a copy.
std::optional<SeatId> second_holder_for(const View& view, FileId file, bool has_outlived_a_member = false);

/// Adds to the node's costly files those that this seat answers for. Call it as the seat closes.
void note_costly_files(const Replica& replica, Node& node);

}  // namespace artel
