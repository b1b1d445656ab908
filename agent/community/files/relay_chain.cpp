#include "agent/community/files/relay_chain.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {
namespace {

/// Those who join at the same moment draw lots among this many places.
constexpr std::uint64_t places_per_round = std::uint64_t{1} << 24U;

}  // namespace

bool RelayChains::forms_for(FileId file, const Blob& content) const {
  if (content.size < large_file_bytes_min) return false;
  const Graph& graph = replica_.view.graph();
  const auto& readers = graph.readers(file);
  return readers.size() > 1 ||
         std::ranges::any_of(readers, [&](SubtaskId reader) { return graph.is_junction(reader); });
}

std::uint64_t RelayChains::join(const Digest& digest) {
  if (is_in(digest)) return memberships_.at(digest).place;
  std::uint64_t round = 0;
  for (const auto& [seat, place] : replica_.view.holdings().relay_places(digest)) {
    round = std::max(round, place / places_per_round);
  }
  const std::uint64_t place = ((round + 1) * places_per_round) + random_.below(places_per_round);
  memberships_[digest] = {.place = place, .since = replica_.clock.now};
  replica_.write(RelayPlace{digest, place});
  replica_.push_to_all();
  return place;
}

void RelayChains::leave_unless(const std::function<bool(const Digest&)>& is_arriving) {
  std::erase_if(memberships_, [&](const auto& membership) {
    if (is_arriving(membership.first)) return false;
    replica_.write(RelayPlace{membership.first});
    return true;
  });
}

/// With h holders, there are h chains: each member follows the one that is h places ahead.
SeatId RelayChains::choose(const Digest& digest, std::vector<SeatId> holders) {
  Membership& membership = memberships_.at(digest);
  const std::vector<SeatId> ahead = ahead_of_us(digest);
  membership.ahead = ahead.size();
  const auto is_shunned = [&membership](SeatId seat) { return membership.shunned.contains(seat); };
  if (std::ranges::all_of(holders, is_shunned)) {
    return ahead.empty() ? holders[random_.below(holders.size())] : ahead.back();
  }
  std::erase_if(holders, is_shunned);
  if (ahead.size() >= holders.size()) return ahead[ahead.size() - holders.size()];
  return holders[(digest.prefix() % holders.size() + ahead.size()) % holders.size()];
}

void RelayChains::shun(const Digest& digest, SeatId source) {
  if (is_in(digest)) memberships_.at(digest).shunned.insert(source);
}

bool RelayChains::has_moved_back(const Digest& digest) {
  const std::size_t ahead = ahead_of_us(digest).size();
  return std::exchange(memberships_.at(digest).ahead, ahead) < ahead;
}

std::vector<SeatId> RelayChains::ahead_of_us(const Digest& digest) const {
  const View& view = replica_.view;
  const Membership& membership = memberships_.at(digest);
  const std::map<SeatId, std::uint64_t>& places = view.holdings().relay_places(digest);
  std::vector<SeatId> ahead;
  for (const auto& [seat, place] : places) {
    const Member& member = view.roster()[seat];
    const bool is_slow = member.offer.bytes_per_second * slowness_max < replica_.self().offer.bytes_per_second;
    if (place < membership.place && member.is_live() && !is_slow && !membership.shunned.contains(seat))
      ahead.push_back(seat);
  }
  std::ranges::stable_sort(ahead, {}, [&places](SeatId seat) { return places.at(seat); });
  return ahead;
}

}  // namespace artel
