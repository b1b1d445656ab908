#include "agent/community/gossip/tree.hpp"

#include <algorithm>

#include "agent/community/protocol.hpp"
#include "lib/wire/member_messages.hpp"

namespace artel {
namespace {

/// So that a community which is no crowd has no more than one level.
constexpr std::size_t tree_width = few_members_max - 1;

}  // namespace

void Tree::lay_out() const {
  std::vector<const Member*> joined;
  for (const auto& [seat, member] : roster_.all()) {
    if (member.joined) joined.push_back(&member);
  }
  std::ranges::sort(joined, {}, [](const Member* member) { return std::pair(member->joined_at, member->seat); });
  places_.assign(roster_.live().size(), SeatId{});
  if (places_.empty()) return;

  places_.front() = roster_.steward();
  std::vector<SeatId> unplaced;
  for (std::size_t index = 0; index < joined.size(); ++index) {
    const Member& member = *joined[index];
    if (!member.is_live() || member.seat == places_.front()) continue;
    if (index > 0 && index < places_.size() && !member.has_stepped_back) {
      places_[index] = member.seat;
    } else {
      unplaced.insert(member.has_stepped_back ? unplaced.begin() : unplaced.end(), member.seat);
    }
  }
  for (SeatId& place : places_) {
    if (place != SeatId{}) continue;
    place = unplaced.back();
    unplaced.pop_back();
  }
}

std::size_t Tree::place_of(SeatId seat) const {
  if (std::exchange(revision_, roster_.order_revision()) != roster_.order_revision()) {
    lay_out();
    last_found_ = {};
  }
  if (last_found_.first != seat)
    last_found_ = {seat, static_cast<std::size_t>(std::ranges::find(places_, seat) - places_.begin())};
  return last_found_.second;
}

SeatId Tree::parent_of(SeatId seat) const {
  const std::size_t place = place_of(seat);
  return place == 0 || place == places_.size() ? board_seat : places_[(place - 1) / tree_width];
}

std::vector<SeatId> Tree::children_of(SeatId seat) const {
  const std::size_t first = (place_of(seat) * tree_width) + 1;
  std::vector<SeatId> children;
  for (std::size_t place = first; place < std::min(first + tree_width, places_.size()); ++place)
    children.push_back(places_[place]);
  return children;
}

std::vector<SeatId> Tree::neighbours_of(SeatId seat) const {
  std::vector<SeatId> neighbours = children_of(seat);
  neighbours.insert(neighbours.begin(), parent_of(seat));
  return neighbours;
}

}  // namespace artel
