#pragma once

// The tree along which a community's news spreads. It follows from seniority, so members who know of the same members
// agree on it. The steward is its root, and has the board for its parent.

#include <vector>

#include "lib/journal/roster.hpp"

namespace artel {

/// The board, for a seat that is not live.
SeatId parent_in_tree(const Roster& roster, SeatId seat);
std::vector<SeatId> children_in_tree(const Roster& roster, SeatId seat);
/// Its parent, then its children.
std::vector<SeatId> neighbours_in_tree(const Roster& roster, SeatId seat);

}  // namespace artel
