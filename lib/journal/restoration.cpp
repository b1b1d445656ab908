#include "lib/journal/restoration.hpp"

#include <algorithm>
#include <deque>

namespace artel {
namespace {

/// Two members who restore rival histories at once get a blend that is worse than either, and would both go on for
/// ever.
constexpr std::ptrdiff_t reissues_per_author_max = 2;

bool has_insisted_enough(const Lineage& lineage, SubtaskId subtask, SeatId author) {
  return std::ranges::count_if(lineage.receipts(subtask), [author](const SignedReceipt& receipt) {
           return receipt->reissued && receipt.author == author;
         }) >= reissues_per_author_max;
}

/// What has failed; then what is left to do, where a subtask that is under way counts half; and then how little the
/// runs have got done.
std::tuple<std::size_t, std::size_t, Duration> cost_of(const Lineage& lineage, const View& view) {
  std::size_t halves = 2 * lineage.needed_count();
  Duration done{};
  std::optional<SubtaskId> counted;
  for (const auto& [key, run] : view.claims().open_runs()) {
    if (!view.roster().is_live(run.seat) || !lineage.is_needed(run.subtask) ||
        lineage.fingerprint(run.subtask) != run.read)
      continue;
    if (std::exchange(counted, run.subtask) != run.subtask) --halves;
    done += view.latest_time() - run.since;
  }
  return {lineage.failed_count(), halves, -done};
}

}  // namespace

std::vector<Receipt> restoration(const View& view, const std::map<SubtaskId, SignedReceipt>& displaced, SeatId author) {
  std::deque<Receipt> reissued;
  Lineage trial = view.lineage();
  for (const SubtaskId subtask : view.graph().subtasks()) {
    // Parents come first. Restoring one brings back its descendants, but for those that were outbid themselves.
    if (!displaced.contains(subtask)) continue;
    const SignedReceipt old = displaced.at(subtask);
    const SignedReceipt standing = trial.standing(subtask);
    if (trial.fingerprint(subtask) != old->read || (standing.is_success() && standing->wrote == old->wrote)) continue;
    if (old.is_cached_run() && !trial.has_a_cached_run(subtask)) continue;  // Its context has changed.
    if (has_insisted_enough(view.lineage(), subtask, author)) return {};
    Receipt& receipt = reissued.emplace_back(*old.receipt);
    receipt.claim = view.seize(subtask, author).claim;
    receipt.reissued = true;
    trial.add(subtask, {&receipt, author});
  }

  const bool would_be_remade = std::ranges::any_of(
      displaced, [&trial](const auto& old) { return trial.standing(old.first) && trial.is_needed(old.first); });
  if (would_be_remade || cost_of(trial, view) >= cost_of(view.lineage(), view)) return {};
  return {reissued.begin(), reissued.end()};
}

}  // namespace artel
