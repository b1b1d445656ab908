#include "lib/journal/restoration.hpp"

#include <algorithm>
#include <deque>

namespace artel {

std::vector<Receipt> restoration(const View& view, const std::map<SubtaskId, SignedReceipt>& displaced, SeatId author) {
  std::deque<Receipt> reissued;
  Lineage trial = view.lineage();
  for (const auto& [subtask, old] : displaced) {
    // Parents come first. Restoring one brings back its descendants, but for those that were outbid themselves.
    const SignedReceipt standing = trial.standing(subtask);
    if (trial.fingerprint(subtask) != old->read || (standing.is_success() && standing->wrote == old->wrote)) continue;
    Receipt& receipt = reissued.emplace_back(*old.receipt);
    receipt.claim = view.claims().seize(subtask, author).claim;
    receipt.reissued = true;
    trial.add({&receipt, author});
  }

  const bool would_be_remade = std::ranges::any_of(
      displaced, [&trial](const auto& old) { return trial.standing(old.first) && trial.is_needed(old.first); });
  if (would_be_remade || trial.needed_count() >= view.lineage().needed_count()) return {};
  return {reissued.begin(), reissued.end()};
}

}  // namespace artel
