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
  if (stands_in(digest)) return stands_.at(digest).place;
  std::uint64_t round = 0;
  for (const auto& [seat, place] : replica_.view.holdings().line_for(digest)) {
    round = std::max(round, place / places_per_round);
  }
  const std::uint64_t place = ((round + 1) * places_per_round) + random_.below(places_per_round);
  stands_[digest] = {.place = place, .since = replica_.clock.now};
  replica_.write(LinedUp{digest, place});
  replica_.push_to_all();
  return place;
}

void RelayChains::leave_unless(const std::function<bool(const Digest&)>& is_arriving) {
  std::erase_if(stands_, [&](const auto& stand) {
    if (is_arriving(stand.first)) return false;
    replica_.write(LinedUp{stand.first});
    return true;
  });
}

/// With h holders, the line is h chains: each member follows the one that is h places ahead.
SeatId RelayChains::choose(const Digest& digest, std::vector<SeatId> holders) {
  Stand& stand = stands_.at(digest);
  const std::vector<SeatId> ahead = ahead_of_us(digest);
  stand.ahead = ahead.size();
  const auto is_shunned = [&stand](SeatId seat) { return stand.shunned.contains(seat); };
  if (std::ranges::all_of(holders, is_shunned)) {
    return ahead.empty() ? holders[random_.below(holders.size())] : ahead.back();
  }
  std::erase_if(holders, is_shunned);
  if (ahead.size() >= holders.size()) return ahead[ahead.size() - holders.size()];
  return holders[(digest.prefix() % holders.size() + ahead.size()) % holders.size()];
}

void RelayChains::shun(const Digest& digest, SeatId source) {
  if (stands_in(digest)) stands_.at(digest).shunned.insert(source);
}

bool RelayChains::has_moved_back(const Digest& digest) {
  const std::size_t ahead = ahead_of_us(digest).size();
  return std::exchange(stands_.at(digest).ahead, ahead) < ahead;
}

std::vector<SeatId> RelayChains::ahead_of_us(const Digest& digest) const {
  const View& view = replica_.view;
  const Stand& stand = stands_.at(digest);
  const std::map<SeatId, std::uint64_t>& line = view.holdings().line_for(digest);
  std::vector<SeatId> ahead;
  for (const auto& [seat, place] : line) {
    const Member& member = view.roster()[seat];
    const bool is_slow = member.offer.bytes_per_second * slowness_max < replica_.self().offer.bytes_per_second;
    if (place < stand.place && member.is_live() && !is_slow && !stand.shunned.contains(seat)) ahead.push_back(seat);
  }
  std::ranges::stable_sort(ahead, {}, [&line](SeatId seat) { return line.at(seat); });
  return ahead;
}

}  // namespace artel
