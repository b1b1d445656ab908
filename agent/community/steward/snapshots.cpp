#include "agent/community/steward/snapshots.hpp"

#include <algorithm>
#include <map>

#include "agent/community/tuning.hpp"
#include "lib/journal/settling.hpp"

namespace artel {
namespace {

/// A snapshot travels in one message.
constexpr std::size_t snapshot_files_max = 150'000;
constexpr std::size_t files_per_request_max = 10'000;

std::size_t files_named_in(const Settled& settled) {
  std::size_t count = 0;
  for (const Pin& pin : settled.pins)
    count += 1 + (pin.receipt ? pin.receipt->wrote.size() + pin.receipt->pieces.size() : 0);
  return count;
}

}  // namespace

void Snapshots::advance() {
  const View& view = replica_.view;
  if (std::exchange(seen_settled_, view.loops().settled().round) != view.loops().settled().round) {
    pending_.reset();
    next_look_ = 0;
    last_snapshot_ = replica_.clock.now;
  }
  if (view.loops().open() == nullptr) return pending_.reset();
  if (!pending_) return consider();

  std::vector<Blob>& unparked = pending_->unparked;
  while (!unparked.empty() && view.holdings().is_parked(unparked.back().digest)) unparked.pop_back();
  const bool is_overdue = view.graph().commands() >= next_look_ + snapshot_gain_overdue;
  if (is_overdue || unparked.empty()) {
    const Round round = std::exchange(pending_, std::nullopt)->round;
    // The view may have gone back meanwhile, or on to the next loop.
    if (const std::optional<Round> first = first_unfinished_round(view);
        first >= round && loop_of(*first) == loop_of(round))
      settle_or_park(is_overdue ? *first : round);
  } else if (std::exchange(is_reminder_due_, false)) {
    ask_holders();
  }
}

void Snapshots::consider() {
  const Graph& graph = replica_.view.graph();
  if (std::exchange(seen_revision_, graph.revision()) == graph.revision() ||
      graph.commands() < std::max(next_look_, snapshot_gain_min))
    return;
  next_look_ = graph.commands() + (graph.commands() / 8);
  if (const std::optional<Round> round = first_unfinished_round(replica_.view)) settle_or_park(*round);
}

void Snapshots::settle_or_park(Round round) {
  const View& view = replica_.view;
  SnapshotDraft draft = draft_snapshot(view, replica_.journals, round);
  // Every member expands all that stays once more.
  if (draft.gain < std::max(snapshot_gain_min, (view.graph().commands() - draft.gain) / 2)) return;
  if (files_named_in(draft.settled) > snapshot_files_max) return;

  std::erase_if(draft.files, [&view](const Blob& file) { return view.holdings().is_parked(file.digest); });
  if (!std::ranges::all_of(draft.files,
                           [&view](const Blob& file) { return view.holdings().is_available(file.digest); }))
    return;
  if (draft.files.empty() || draft.gain >= snapshot_gain_overdue) {
    replica_.write(std::move(draft.settled));
    return replica_.push_to_all();
  }
  if (is_too_soon(draft.files)) return;
  pending_ = {round, std::move(draft.files)};
  ask_holders();
}

bool Snapshots::is_too_soon(std::span<const Blob> unparked) const {
  double bytes = 0;
  for (const Blob& file : unparked) bytes += static_cast<double>(file.size);
  return time_per_parking_time * bytes / replica_.self().offer.bytes_per_second >
         to_seconds(replica_.clock.now - last_snapshot_);
}

void Snapshots::ask_holders() {
  const Holdings& holdings = replica_.view.holdings();
  is_reminder_due_ = false;
  if (!peers_.board_answers()) return;
  std::map<SeatId, std::vector<Blob>> by_holder;
  for (const Blob& file : pending_->unparked) {
    if (holdings.is_parked(file.digest)) continue;
    const std::vector<SeatId> holders = holdings.live_holders(file.digest);
    if (holders.empty()) return pending_.reset();
    std::vector<Blob>& files = by_holder[holdings.holds(replica_.me, file.digest) ? replica_.me : holders.front()];
    if (files.size() < files_per_request_max) files.push_back(file);
  }
  for (auto& [holder, files] : by_holder) {
    holder == replica_.me ? result_upload_.park_for_snapshot(files)
                          : peers_.send(holder, Park{replica_.task, holder, std::move(files)});
  }
}

bool Snapshots::restart_if_lost(std::span<const SubtaskId> orphans) {
  const View& view = replica_.view;
  if (std::ranges::none_of(orphans, [&view](SubtaskId orphan) { return is_beyond_repair(view, orphan); })) return false;
  replica_.write(Settled{in_generation(generation_of(view.loops().settled().round) + 1, {})});
  replica_.push_to_all();
  return true;
}

}  // namespace artel
