#include "lib/journal/roster.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::uint32_t seat_cores_max = 1U << 16U;

/// Plans divide by these, whatever a peer says.
Offer within_reason(Offer offer) {
  offer.resources.cores = std::min(offer.resources.cores, seat_cores_max);
  offer.speed = std::clamp(offer.speed, 1e-3, 1e6);
  offer.bytes_per_second = std::max(offer.bytes_per_second, 1e3);
  return offer;
}

}  // namespace

void Roster::apply(SeatId author, const Joined& joined, Duration at) {
  Member& joiner = member(author);
  joiner.joined = true;
  joiner.agent = joined.agent;
  joiner.address = joined.address;
  joiner.offer = within_reason(joined.offer);
  joiner.joined_at = at;
  rank();
}

void Roster::apply(SeatId author, const Offered& offered) {
  member(author).offer = within_reason(offered.offer);
  member(author).offer_reason = offered.reason;
  ++revision_;
}

bool Roster::apply(const Declared& declared) {
  Declared& standing = member(declared.seat).standing;
  if (std::pair(declared.incarnation, declared.liveness) <= std::pair(standing.incarnation, standing.liveness)) {
    return false;
  }
  const bool changed = declared.liveness != standing.liveness;
  standing = declared;
  rank();
  return changed;
}

void Roster::apply(SeatId author, const RollCalled& called) {
  member(author).latest_call = called.call;
  member(author).latest_roll = called.roll;
  ++calls_;
}

void Roster::apply(SeatId author, const Answered& answered) { member(author).answers[answered.caller] = &answered; }

const Member& Roster::operator[](SeatId seat) const {
  static const Member unknown;
  const auto found = members_.find(seat);
  return found == members_.end() ? unknown : found->second;
}

std::size_t Roster::rank_of(SeatId seat) const {
  return static_cast<std::size_t>(std::ranges::find(live_, seat, &Member::seat) - live_.begin());
}

Member& Roster::member(SeatId seat) {
  Member& found = members_[seat];
  found.seat = seat;
  return found;
}

void Roster::rank() {
  live_.clear();
  for (const auto& [seat, member] : members_) {
    if (member.is_live()) live_.push_back(&member);
  }
  std::ranges::sort(live_, {}, [](const Member* member) { return std::pair(member->joined_at, member->seat); });
  ++revision_;
}

}  // namespace artel
