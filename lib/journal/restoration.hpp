#pragma once

#include <map>
#include <vector>

#include "lib/journal/view.hpp"

namespace artel {

/// The receipts that `author` should re-issue to bring displaced work back; none unless that leaves less to run and
/// its files are still to be had. Without this, a seat that was cut off and made the roots again would roll the whole
/// task back on its return.
std::vector<Receipt> restoration(const View& view, const std::map<SubtaskId, SignedReceipt>& displaced, SeatId author);

}  // namespace artel
