#pragma once

#include <utility>
#include <vector>

#include "lib/journal/roster.hpp"

namespace artel {

/// The live members as a tree with the steward at its root, and the board above that. Places go by the order of
/// joining, and those of members that have gone are filled by the latest. So a departure gives few members new
/// neighbours to dial.
class Tree {
 public:
  explicit Tree(const Roster& roster) : roster_(roster) {}

  /// The board, for the root and for a seat that is not live.
  SeatId parent_of(SeatId seat) const;
  std::vector<SeatId> children_of(SeatId seat) const;
  /// The parent first.
  std::vector<SeatId> neighbours_of(SeatId seat) const;

 private:
  /// The number of places, if it has none.
  std::size_t place_of(SeatId seat) const;
  void lay_out() const;

  const Roster& roster_;
  mutable std::uint64_t revision_ = 0;
  mutable std::vector<SeatId> places_;
  mutable std::pair<SeatId, std::size_t> last_found_;  // Nearly every question is about the own seat.
};

}  // namespace artel
