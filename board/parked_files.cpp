#include "board/parked_files.hpp"

#include <algorithm>

namespace artel {

void ParkedFiles::read(SeatId author, const KeptEntry& entry) {
  if (const auto* file = entry.get_if<Parked>()) keep(file->digest, entry.round);
  if (const auto* added = entry.get_if<Added>()) {
    for (const File& file : added->batch->files) {
      if (file.shipped) keep(file.shipped->digest);
    }
  }
  if (const auto* saved = entry.get_if<Checkpointed>(); saved != nullptr && saved->custody == Custody::parked) {
    const auto [latest, is_first] = checkpoints_.try_emplace({saved->subtask, author}, saved->checkpoint.blob.digest);
    if (!is_first) replaced_.push_back(std::exchange(latest->second, saved->checkpoint.blob.digest));
  }
  if (const auto* settled = entry.get_if<Settled>()) {
    for (const Parked& file : settled->parked) keep(file.digest, settled->round);
    std::erase_if(until_, [&](const auto& file) {
      if (is_before(file.second, settled->round)) replaced_.push_back(file.first);
      return is_before(file.second, settled->round);
    });
  }
}

void ParkedFiles::keep(const Digest& digest, Round until) {
  Round& known = until_.try_emplace(digest, until).first->second;
  if (until == Round{} || is_before(known, until)) known = until;
}

std::set<Digest> ParkedFiles::all() const {
  std::set<Digest> digests;
  for (const auto& [digest, until] : until_) digests.insert(digest);
  for (const auto& [whose, digest] : checkpoints_) digests.insert(digest);
  return digests;
}

}  // namespace artel
