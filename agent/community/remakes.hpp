#pragma once

#include <optional>
#include <vector>

#include "agent/community/replica.hpp"

namespace artel {

/// About how long it would take another member to make the file again, if that is far quicker than to get it from its
/// only holder over a link of this rate.
std::optional<Duration> time_to_remake(const View& view, FileId file, SeatId holder, double rate);

/// Those of ours that others wait for, with those that they were made from.
std::vector<FileId> files_quicker_to_remake(const Replica& replica);

}  // namespace artel
