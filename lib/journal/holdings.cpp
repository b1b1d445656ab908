#include "lib/journal/holdings.hpp"

#include <algorithm>
#include <limits>

namespace artel {

namespace {

constexpr Round for_good{std::numeric_limits<std::uint64_t>::max()};

Round until(Round round) { return round == Round{} ? for_good : round; }

}  // namespace

Holdings::Holdings(const Task& task, const Roster& roster) : roster_(roster) {
  add_parked(task.files, task.precedents);
}

void Holdings::add_parked(std::span<const File> files, std::span<const CachedRun> cached_runs) {
  for (const File& file : files) {
    if (file.shipped) apply(Parked{file.shipped->digest}, {});
  }
  for (const CachedRun& cached_run : cached_runs) {
    for (const Digest& digest : cached_run.parked) apply(Parked{digest}, {});
  }
}

void Holdings::set(SeatId holder, const Digest& digest, bool held, Round round) {
  holders_.insert(holder);
  Copies& copies = copies_[digest];
  copies.is_lasting |= round == Round{};
  Few<Holder>& holders = copies.holders;
  auto* const position = std::ranges::lower_bound(holders, holder, {}, &Holder::seat);
  const bool listed = position != holders.end() && position->seat == holder;
  if (held && listed) position->until = std::max(position->until, until(round));
  if (held && !listed) holders.insert(position, {holder, until(round)});
  if (!held && listed) holders.erase(position, position + 1);
}

void Holdings::apply(const Parked& parked, Round round) {
  add(parked.digest, {until(round), parked.version, parked.parked});
}

void Holdings::add(const Digest& digest, const Word& word) {
  Copies& copies = copies_[digest];
  copies.is_lasting |= word.until == for_good;
  erase_if(copies.words, [&word](const Word& old) {
    return !word.is_restated && old.until <= word.until &&
           std::pair(old.version, old.parked) <= std::pair(word.version, word.parked);
  });
  copies.words.push_back(word);
}

void Holdings::apply(const Settled& settled) {
  for (auto& [digest, copies] : copies_) {
    erase_if(copies.holders, [&](const Holder& holder) { return holder.until < settled.round; });
    erase_if(copies.words, [&](const Word& word) { return word.is_restated || word.until < settled.round; });
  }
  std::erase_if(copies_, [](const auto& entry) {
    const Copies& copies = entry.second;
    return copies.holders.empty() && copies.words.empty() && !copies.is_lasting;
  });
  std::erase_if(relay_places_, [this](const auto& places) { return !copies_.contains(places.first); });
  for (const Parked& parked : settled.parked) add(parked.digest, {settled.round, parked.version, parked.parked, true});
}

Holdings::Word Holdings::Copies::verdict() const {
  return words.empty()
             ? Word{}
             : std::ranges::max(words, {}, [](const Word& word) { return std::pair(word.version, word.parked); });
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
  return std::ranges::binary_search(of(digest).holders, holder, {}, &Holder::seat);
}

std::vector<SeatId> Holdings::live_holders(const Digest& digest) const {
  std::vector<SeatId> holders;
  for (const Holder& holder : of(digest).holders) {
    if (roster_.is_live(holder.seat)) holders.push_back(holder.seat);
  }
  return holders;
}

bool Holdings::is_available(const Digest& digest) const {
  const Copies& copies = of(digest);
  return copies.verdict().parked ||
         std::ranges::any_of(copies.holders, [this](const Holder& holder) { return roster_.is_live(holder.seat); });
}

const Holdings::Copies& Holdings::of(const Digest& digest) const {
  static const Copies none;
  const auto found = copies_.find(digest);
  return found == copies_.end() ? none : found->second;
}

}  // namespace artel
