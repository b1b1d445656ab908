#include "lib/journal/holdings.hpp"

#include <algorithm>

namespace artel {

Holdings::Holdings(const Task& task, const Roster& roster) : roster_(roster) {
  for (const File& file : task.files) {
    if (file.shipped) copies_[file.shipped->digest].parked = true;
  }
  for (const CachedRun& cached_run : task.precedents) {
    for (const Digest& digest : cached_run.parked) copies_[digest].parked = true;
  }
}

void Holdings::set(SeatId holder, const Digest& digest, bool held) {
  holders_.insert(holder);
  Few<SeatId>& holders = copies_[digest].holders;
  auto* const position = std::ranges::lower_bound(holders, holder);
  const bool listed = position != holders.end() && *position == holder;
  if (held && !listed) holders.insert(position, holder);
  if (!held && listed) holders.erase(position, position + 1);
}

void Holdings::apply(const Parked& parked) {
  Copies& copies = copies_[parked.digest];
  if (std::pair(parked.version, parked.parked) <= std::pair(copies.version, copies.parked)) return;
  copies.version = parked.version;
  copies.parked = parked.parked;
}

void Holdings::apply(SeatId author, const RelayPlace& relay_place) {
  std::map<SeatId, std::uint64_t>& places = relay_places_[relay_place.digest];
  places[author] = relay_place.place;
  if (relay_place.place == 0) places.erase(author);
  if (places.empty()) relay_places_.erase(relay_place.digest);
}

const std::map<SeatId, std::uint64_t>& Holdings::relay_places(const Digest& digest) const {
  static const std::map<SeatId, std::uint64_t> nobody;
  const auto found = relay_places_.find(digest);
  return found == relay_places_.end() ? nobody : found->second;
}

bool Holdings::holds(SeatId holder, const Digest& digest) const {
  return std::ranges::binary_search(of(digest).holders, holder);
}

std::vector<SeatId> Holdings::live_holders(const Digest& digest) const {
  std::vector<SeatId> holders;
  std::ranges::copy_if(of(digest).holders, std::back_inserter(holders),
                       [this](SeatId seat) { return roster_.is_live(seat); });
  return holders;
}

bool Holdings::is_available(const Digest& digest) const {
  const Copies& copies = of(digest);
  return copies.parked || std::ranges::any_of(copies.holders, [this](SeatId seat) { return roster_.is_live(seat); });
}

const Holdings::Copies& Holdings::of(const Digest& digest) const {
  static const Copies none;
  const auto found = copies_.find(digest);
  return found == copies_.end() ? none : found->second;
}

}  // namespace artel
