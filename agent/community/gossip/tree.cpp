#include "agent/community/gossip/tree.hpp"

#include <algorithm>

#include "agent/community/protocol.hpp"
#include "lib/wire/member_messages.hpp"

namespace artel {
namespace {

/// So that a community which is no crowd has no more than one level.
constexpr std::size_t tree_width = few_members_max - 1;

}  // namespace

SeatId parent_in_tree(const Roster& roster, SeatId seat) {
  const std::size_t rank = roster.rank_of(seat);
  return rank == 0 || rank == roster.live().size() ? board_seat : roster.live()[(rank - 1) / tree_width]->seat;
}

std::vector<SeatId> children_in_tree(const Roster& roster, SeatId seat) {
  const std::size_t first = (roster.rank_of(seat) * tree_width) + 1;
  std::vector<SeatId> children;
  for (std::size_t rank = first; rank < std::min(first + tree_width, roster.live().size()); ++rank) {
    children.push_back(roster.live()[rank]->seat);
  }
  return children;
}

std::vector<SeatId> neighbours_in_tree(const Roster& roster, SeatId seat) {
  std::vector<SeatId> neighbours = children_in_tree(roster, seat);
  neighbours.insert(neighbours.begin(), parent_in_tree(roster, seat));
  return neighbours;
}

}  // namespace artel
