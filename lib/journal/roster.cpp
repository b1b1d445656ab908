#include "lib/journal/roster.hpp"

#include <algorithm>

#include "lib/base/hash.hpp"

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
  joiner.node = NodeKey{hash_in(0, joined.address)};
  joiner.offer = within_reason(joined.offer);
  joiner.joined_at = at;
  rank(joiner);
}

void Roster::apply(SeatId author, const Offered& offered) {
  Member& offerer = member(author);
  offerer.offer = within_reason(offered.offer);
  offerer.offer_reason = offered.reason;
  ++revision_;
  if (offered.steps_back && !std::exchange(offerer.has_stepped_back, true)) rank(offerer);
}

std::vector<SeatId> Roster::apply(SeatId author, const Declared& declared, Duration at) {
  Member& subject = member(declared.seat);
  if (author == declared.seat) subject.incarnation = std::max(subject.incarnation, declared.incarnation);
  subject.declarations.push_back({&declared, author, member(author).incarnation, at});
  member(author).judged.insert(declared.seat);
  ++revision_;

  std::vector<SeatId> changed;
  for (const SeatId seat : affected_by(declared)) {
    if (review(member(seat))) changed.push_back(seat);
  }
  return changed;
}

std::set<SeatId> Roster::affected_by(const Declared& declared) const {
  std::set<SeatId> seats = (*this)[declared.seat].judged;
  seats.insert(declared.seat);
  return seats;
}

/// A verdict does not count if its judge was itself cut off: another, with as good a witness, lost it and never heard
/// that verdict. Two equal sides of a partition thus find each other alive when they meet.
bool Roster::counts(const Declaration& declaration) const {
  if (declaration.declared->liveness != Liveness::lost) return true;
  return std::ranges::none_of((*this)[declaration.author].declarations, [&declaration](const Declaration& other) {
    const Declared& verdict = *other.declared;
    return verdict.liveness == Liveness::lost && verdict.incarnation == declaration.incarnation &&
           verdict.witness >= declaration.declared->witness && verdict.read_until &&
           *verdict.read_until < declaration.at;
  });
}

bool Roster::review(Member& member) {
  const Liveness before = member.standing.liveness;
  const auto weight = [](const Declared& declared) { return std::pair(declared.incarnation, declared.liveness); };
  member.standing = {};
  for (const Declaration& declaration : member.declarations) {
    if (weight(*declaration.declared) <= weight(member.standing) || !counts(declaration)) continue;
    member.standing = *declaration.declared;
    member.standing_since = declaration.at;
  }
  if (member.standing.liveness == before) return false;
  rank(member);
  return true;
}

void Roster::apply(SeatId author, const RollCalled& called) {
  Member& caller = member(author);
  caller.latest_call = called;
  std::erase_if(caller.answers, [&called](const auto& answer) { return answer.second->call < called.call; });
  ++calls_;
}

void Roster::apply(SeatId author, const Answered& answered) {
  Member& caller = member(answered.caller);
  if (answered.call >= caller.latest_call.call) caller.answers[author] = &answered;
}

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
  const auto seniority = [](const Member* each) {
    return std::tuple(each->has_stepped_back, each->joined_at, each->seat);
  };
  std::size_t first_moved = live_.size();
  if (member.rank < live_.size() && live_[member.rank] == &member) {
    first_moved = member.rank;
    live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(member.rank));
  }
  if (member.is_live()) {
    const auto place = live_.insert(std::ranges::upper_bound(live_, seniority(&member), {}, seniority), &member);
    first_moved = std::min(first_moved, static_cast<std::size_t>(place - live_.begin()));
  }
  for (std::size_t rank = first_moved; rank < live_.size(); ++rank) live_[rank]->rank = rank;
  ++order_revision_;
  ++revision_;
}

}  // namespace artel
