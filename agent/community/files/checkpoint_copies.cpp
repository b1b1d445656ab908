#include "agent/community/files/checkpoint_copies.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {

CheckpointCopies::State& CheckpointCopies::state_of(SubtaskId subtask) {
  const SubtaskKey key = replica_.view.graph().key(subtask);
  due_.insert(key);
  State& state = states_[key];
  state.subtask = subtask;
  return state;
}

void CheckpointCopies::on_saved(SubtaskId subtask, const Checkpoint& checkpoint) {
  if (const auto older = std::exchange(state_of(subtask).unannounced, checkpoint))
    node_.outdated.push_back(older->blob.digest);
}

void CheckpointCopies::on_run_ended(SubtaskId subtask) {
  if (!replica_.view.task().rule_of(subtask).has_checkpoint) return;
  State& state = state_of(subtask);
  if (const auto last = std::exchange(state.unannounced, std::nullopt)) hold(state, *last, Custody::made);
}

CheckpointCopies::Resumption CheckpointCopies::prepare(SubtaskId subtask) {
  if (!replica_.view.task().rule_of(subtask).has_checkpoint) return {};
  for (const Checkpoints::Held& held : replica_.view.checkpoints().usable(subtask)) {
    if (node_.stored.contains(held.checkpoint.blob.digest)) return {true, held.checkpoint};
    State& state = state_of(subtask);
    if (state.transfer) return {false};
    const std::optional<SeatId> source = source_for(state, held);
    if (!source) continue;
    fetch(state, held.checkpoint, *source);
    return {false};
  }
  return {};
}

void CheckpointCopies::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  if (!view.graph().is_command(subtask) || !view.task().rule_of(subtask).has_checkpoint) return;
  if (states_.contains(view.graph().key(subtask)) || view.checkpoints().saved(subtask) > 0s) state_of(subtask);
}

void CheckpointCopies::review() {
  for (const auto& [key, state] : states_) due_.insert(key);
}

void CheckpointCopies::advance() {
  const View& view = replica_.view;
  for (const SubtaskKey key : std::exchange(due_, {})) {
    State& state = states_.at(key);
    if (view.graph().find(key) == state.subtask && view.lineage().is_needed(state.subtask)) {
      advance(state);
    } else {
      let_go(state);
      states_.erase(key);
    }
  }
}

void CheckpointCopies::advance(State& state) {
  const View& view = replica_.view;
  std::vector<Checkpoints::Held> usable = view.checkpoints().usable(state.subtask);
  const auto is_given_up = [this](const Checkpoints::Held& held) {
    return std::ranges::count(held.holders, replica_.me) > 0 && !node_.stored.contains(held.checkpoint.blob.digest);
  };
  // We let it go when the subtask had ended, and now that is needed again.
  if (std::ranges::any_of(usable, is_given_up)) {
    replica_.write(Checkpointed{view.graph().key(state.subtask), {}, Custody::copied});
    usable = view.checkpoints().usable(state.subtask);
  }
  // Were each made known at once, a large one would be replaced before its copy was whole.
  const bool awaits_copy = !usable.empty() && usable.front().checkpoint == state.held && second_holder(usable.front());
  if (state.unannounced && !awaits_copy) {
    hold(state, *std::exchange(state.unannounced, std::nullopt), Custody::made);
    usable = view.checkpoints().usable(state.subtask);
  }

  if (const std::optional<Transfer>& transfer = state.transfer) {
    const SeatId source = transfer->source.value_or(board_seat);
    if (source != board_seat && !view.roster().is_live(source)) node_.effects.emit(StopTransfer{transfer->id});
    return;
  }
  if (usable.empty() || node_.clock.beat < state.paused_until_beat) return;
  const Checkpoints::Held& best = usable.front();
  const std::optional<SeatId> second = second_holder(best);
  if (second == replica_.me) {
    if (const std::optional<SeatId> source = source_for(state, best)) fetch(state, best.checkpoint, *source);
  } else if (second == board_seat && best.holders.front() == replica_.me && peers_.board_answers()) {
    state.transfer = {node_.effects.new_transfer(), best.checkpoint};
    node_.effects.emit(Upload{state.transfer->id, best.checkpoint.blob, peers_.board()});
  }
}

/// None if it needs none. A holder with no cores is about to leave, or may be, so it is no second holder.
std::optional<SeatId> CheckpointCopies::second_holder(const Checkpoints::Held& held) const {
  const Roster& roster = replica_.view.roster();
  const auto works = [&roster](SeatId seat) { return roster[seat].offer.resources.cores > 0; };
  if (held.is_parked || (held.holders.size() > 1 && std::ranges::any_of(held.holders, works))) return std::nullopt;
  const std::size_t rank = roster.rank_of(held.holders.front());
  for (std::size_t step = 1; step < roster.live().size(); ++step) {
    const SeatId seat = roster.live()[(rank + step) % roster.live().size()]->seat;
    if (works(seat)) return seat;
  }
  return board_seat;
}

std::optional<SeatId> CheckpointCopies::source_for(const State& state, const Checkpoints::Held& held) const {
  std::vector<SeatId> sources = held.holders;
  if (held.is_parked && peers_.board_answers()) sources.push_back(board_seat);
  const auto source = std::ranges::find_if(sources, [&](SeatId seat) {
    const auto failures = state.failures.find({held.checkpoint.blob.digest, seat});
    return seat != replica_.me && (failures == state.failures.end() || failures->second < checkpoint_fetches_max);
  });
  return source == sources.end() ? std::nullopt : std::optional(*source);
}

void CheckpointCopies::fetch(State& state, const Checkpoint& checkpoint, SeatId source) {
  if (node_.stored.contains(checkpoint.blob.digest)) return hold(state, checkpoint, Custody::copied);
  if (node_.clock.beat < state.paused_until_beat) return;
  state.transfer = {node_.effects.new_transfer(), checkpoint, source};
  node_.effects.emit(Fetch{state.transfer->id, checkpoint.blob, peers_.address_of(source)});
}

void CheckpointCopies::on_transferred(const Transferred& transferred) {
  const auto found = std::ranges::find_if(states_, [&](const auto& entry) {
    return entry.second.transfer && entry.second.transfer->id == transferred.transfer;
  });
  if (found == states_.end()) return;
  State& state = found->second;
  due_.insert(found->first);
  const Transfer transfer = *std::exchange(state.transfer, std::nullopt);
  const Blob& blob = transfer.checkpoint.blob;

  if (transferred.outcome != TransferOutcome::done) {
    const bool is_missing = transferred.outcome == TransferOutcome::missing;
    if (!is_missing || !transfer.source) state.paused_until_beat = node_.clock.beat + 1;
    if (!transfer.source) return;
    if (transferred.outcome == TransferOutcome::disk_full) node_.disk_full = true;
    state.failures[{blob.digest, *transfer.source}] += is_missing ? checkpoint_fetches_max : 1;
  } else if (transfer.source) {
    node_.stored.insert(blob);
    state.failures.clear();
    hold(state, transfer.checkpoint, Custody::copied);
  } else {
    replica_.write(Checkpointed{found->first, transfer.checkpoint, Custody::parked});
    replica_.push_to(board_seat);
  }
}

void CheckpointCopies::hold(State& state, const Checkpoint& checkpoint, Custody custody) {
  const View& view = replica_.view;
  if (const auto older = std::exchange(state.held, checkpoint)) node_.outdated.push_back(older->blob.digest);
  replica_.write(Checkpointed{view.graph().key(state.subtask), checkpoint, custody});
  const std::vector<Checkpoints::Held> usable = view.checkpoints().usable(state.subtask);
  if (usable.empty()) return;
  for (const SeatId holder : usable.front().holders) replica_.push_to(holder);
  if (const std::optional<SeatId> second = second_holder(usable.front())) replica_.push_to(*second);
}

void CheckpointCopies::on_files_lost() {
  for (auto& [key, state] : states_) {
    if (state.unannounced && !node_.stored.contains(state.unannounced->blob.digest)) state.unannounced.reset();
    if (!state.held || node_.stored.contains(state.held->blob.digest)) continue;
    state.held.reset();
    replica_.write(Checkpointed{key, {}, Custody::copied});
  }
}

void CheckpointCopies::let_go(State& state) {
  if (state.transfer) node_.effects.emit(StopTransfer{state.transfer->id});
  for (const std::optional<Checkpoint>& checkpoint : {state.held, state.unannounced}) {
    if (checkpoint) node_.outdated.push_back(checkpoint->blob.digest);
  }
}

void CheckpointCopies::stop() {
  for (auto& [key, state] : std::exchange(states_, {})) let_go(state);
  due_.clear();
}

std::vector<Digest> CheckpointCopies::held() const {
  std::vector<Digest> digests;
  for (const auto& [key, state] : states_) {
    if (state.held) digests.push_back(state.held->blob.digest);
    if (state.unannounced) digests.push_back(state.unannounced->blob.digest);
  }
  return digests;
}

bool CheckpointCopies::has_any_at_stake() const {
  return std::ranges::any_of(states_, [this](const auto& entry) {
    const State& state = entry.second;
    const std::vector<Checkpoints::Held> usable = replica_.view.checkpoints().usable(state.subtask);
    return !usable.empty() && usable.front().checkpoint == state.held && second_holder(usable.front());
  });
}

}  // namespace artel
