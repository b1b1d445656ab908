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
  rank(joiner);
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
  rank(member(declared.seat));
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
  const auto found = std::ranges::lower_bound(index_, seat, {}, &decltype(index_)::value_type::first);
  return found == index_.end() || found->first != seat ? unknown : *found->second;
}

std::size_t Roster::rank_of(SeatId seat) const {
  const Member& member = (*this)[seat];
  return member.is_live() ? member.rank : live_.size();
}

Member& Roster::member(SeatId seat) {
  const auto [found, is_new] = members_.try_emplace(seat, Member{.seat = seat});
  const std::pair<SeatId, const Member*> row(seat, &found->second);
  if (is_new) index_.insert(std::ranges::upper_bound(index_, row), row);
  return found->second;
}

void Roster::rank(Member& member) {
  const auto seniority = [](const Member* each) { return std::pair(each->joined_at, each->seat); };
  std::erase(live_, &member);
  if (member.is_live()) live_.insert(std::ranges::upper_bound(live_, seniority(&member), {}, seniority), &member);
  for (std::size_t rank = 0; rank < live_.size(); ++rank) live_[rank]->rank = rank;
  ++revision_;
}

}  // namespace artel
