#include "lib/journal/subtask_states.hpp"

#include <algorithm>
#include <limits>

#include "lib/base/overloaded.hpp"

namespace artel {

SubtaskStates::SubtaskStates(std::shared_ptr<const Graph> posted, const Roster& roster, const Holdings& holdings)
    : listings(std::move(posted)),
      lineage(graph, holdings),
      checkpoints(roster, lineage),
      track_records(graph, roster, lineage),
      exclusions(graph, grown_needs, roster, claims, track_records, lacked_paths),
      roster_(roster),
      holdings_(holdings),
      placements_(graph.size()),
      tallies_(graph.size()),
      untried_(track_records.families()) {
  claims.resize(graph.size());
  for (const SubtaskId subtask : tallies_.ids()) admit(subtask);
  follow_lineage();
}

void SubtaskStates::apply(SeatId author, const KeptEntry& entry) {
  entry.visit(Overloaded{
      [&](const Joined& joined) {
        if (joined.founder) found(author);
      },
      [&](const Added& added) { add(added); },
      [&](const Claimed& claimed) {
        for (const auto& [subtask, claim] : claimed.grants)
          deliver(subtask,
                  {author, entry.at, Granted{{claim, claimed.owner, claimed.plan}, claimed.grounds}, entry.round});
      },
      [&](const Started& started) { deliver(started.subtask, {author, entry.at, &started, entry.round}); },
      [&](const Receipt& receipt) {
        for (const Blob& output : receipt.wrote) lineage.recheck_availability(output.digest);
        for (const Piece& piece : receipt.pieces) lineage.recheck_availability(piece.blob.digest);
        if (!receipt.failure && !receipt.reissued) cached_receipts_.on_success(receipt);
        deliver(receipt.subtask, {author, entry.at, &receipt, entry.round});
      },
      [&](const Abandoned& abandoned) { deliver(abandoned.subtask, {author, entry.at, &abandoned, entry.round}); },
      [&](const Checkpointed& saved) { deliver(saved.subtask, {author, entry.at, Rare(saved), entry.round}); },
      [&](const Holds& holds) {
        for (const Digest& digest : holds.digests) lineage.recheck_availability(digest);
      },
      [&](const Parked& parked) { lineage.recheck_availability(parked.digest); },
      [&](const Blacklisted& blacklisted) { lineage.blacklist(blacklisted.volunteer); },
      [&](const PathsLacked& lacked) { lacked_paths.apply(author, lacked); },
      [&](const Confirmed& confirmed) { lineage.confirm(confirmed.contexts); },
      [](const auto&) {},
  });
  follow_lineage();
}

void SubtaskStates::deliver(SubtaskKey key, const Mention& mention) {
  const std::optional<SubtaskId> subtask = graph.find(key);
  if (!subtask || !tallies_[*subtask].admitted || generation_of(mention.round) > generation_of(loops.settled().round))
    return early_mentions_[key].push_back(mention);
  std::visit(Overloaded{
                 [&](const Granted& granted) { grant(*subtask, granted, mention.at); },
                 [&](const Started* started) { start(mention.author, *subtask, *started, mention.at); },
                 [&](const Receipt* receipt) { accept(mention.author, *subtask, *receipt, mention.at); },
                 [&](const Abandoned* abandoned) { abandon(mention.author, *subtask, *abandoned, mention.at); },
                 [&](const Rare<Checkpointed>& saved) {
                   checkpoints.apply(*subtask, mention.author, *saved);
                   touch(*subtask);
                 },
             },
             mention.what);
}

void SubtaskStates::adopt(const Planned& plan) {
  const auto place = [this](const Planned& planned, bool current) {
    for (const Lane& lane : planned.lanes) {
      for (std::uint32_t position = 0; const SubtaskKey key : lane.subtasks) {
        const std::optional<SubtaskId> subtask = graph.find(key);
        (subtask ? placements_[*subtask] : early_placements_[key]) =
            current ? Placement{lane.seat, position++} : Placement{};
        if (subtask) touch(*subtask);
      }
    }
  };
  if (plan_ != nullptr) place(*plan_, false);
  early_placements_.clear();
  place(plan, true);
  plan_ = &plan;
}

void SubtaskStates::adopt(const Settled& settled, std::size_t commands_spared) {
  for (const SubtaskId subtask : tallies_.ids()) {
    if (tallies_[subtask].admitted && is_before(loops.stamp_of(subtask), settled.round)) reset(subtask);
  }
  for (auto& [key, mentions] : early_mentions_)
    std::erase_if(mentions, [&](const Mention& mention) { return is_before(mention.round, settled.round); });
  std::erase_if(early_mentions_, [](const auto& entry) { return entry.second.empty(); });

  lineage.unpin_all();
  pins_.clear();
  for (const Pin& pin : settled.pins) pins_[pin.subtask] = &pin;
  follow(loops.adopt(settled));
  lineage.recheck_availability();
  for (const SubtaskId subtask : lineage.take_changes()) reconsider(subtask);

  const Forgotten forgotten = listings.growing()->forget(commands_spared);
  lineage.forget(forgotten);
  for (const SubtaskId subtask : forgotten.subtasks) {
    claims.forget(subtask);
    placements_[subtask] = {};
  }
  follow_lineage();
}

/// As if no entry had ever named it.
void SubtaskStates::reset(SubtaskId subtask) {
  const auto note_files = [this](SignedReceipt receipt) {
    if (!receipt) return;
    for (const Blob& output : receipt->wrote) settled_files_.push_back(output.digest);
    for (const Piece& piece : receipt->pieces) settled_files_.push_back(piece.blob.digest);
  };
  std::ranges::for_each(lineage.receipts(subtask), note_files);
  if (lineage.is_pinned(subtask)) note_files(lineage.standing(subtask));

  for (const OpenRun& run : claims.open_runs(subtask)) {
    claims.close_run(subtask, run.seat);
    workloads_[run.seat].busy_cores -= graph.needs(subtask).cores;
  }
  claims.forget(subtask);
  checkpoints.forget(subtask);
  grown_needs.forget(subtask);
  if (is_limited(subtask)) permits.set(graph[subtask].rule, subtask, false, false);
  track_records.forget(subtask);
  lineage.drop_receipts(subtask);
  tallies_[subtask].admitted = false;
}

void SubtaskStates::apply_pin(SubtaskId subtask) {
  const auto found = pins_.find(graph.key(subtask));
  if (found == pins_.end()) return;
  const Pin& pin = *found->second;
  if (pin.receipt && !pin.receipt->failure && pin.receipt->wrote.size() != graph.declared_outputs(subtask).size())
    return;
  lineage.pin(subtask, {pin.receipt ? &*pin.receipt : nullptr, pin.author});
}

void SubtaskStates::on_liveness_changed(const std::set<SeatId>& seats) {
  if (seats.empty()) return;
  if (std::ranges::any_of(seats, [this](SeatId seat) { return holdings_.has_ever_held(seat); }))
    lineage.recheck_availability();
  for (const auto& [key, run] : claims.open_runs()) {
    if (seats.contains(run.seat)) on_runs_changed(run.subtask);
  }
  follow_lineage();
  touch_all_of(seats);
}

bool SubtaskStates::is_running(SubtaskId subtask) const {
  const Claims::OpenRuns& runs = claims.open_runs();
  for (auto run = runs.lower_bound({subtask, {}}); run != runs.end() && run->second.subtask == subtask; ++run) {
    if (roster_.is_live(run->second.seat)) return true;
  }
  return false;
}

bool SubtaskStates::awaits_start(SubtaskId subtask) const {
  const Ownership& ownership = claims[subtask];
  return ownership.use == ClaimUse::fresh && (ownership.claim.is_permit() || !is_limited(subtask)) &&
         (!is_running(subtask) || claims.setbacks(subtask).backup_epoch == ownership.claim.epoch);
}

Workload SubtaskStates::workload(SeatId seat) const {
  const auto found = workloads_.find(seat);
  return found == workloads_.end() ? Workload{} : found->second;
}

std::vector<SubtaskId> SubtaskStates::take_changes() {
  for (std::optional<Growth> growth; (growth = listings.retire()) || (growth = loops.retire());) {
    follow(*growth);
    follow_lineage();
  }
  for (const SubtaskId subtask : changes_) tallies_[subtask].changed = false;
  return std::exchange(changes_, {});
}

void SubtaskStates::touch_all_of(const std::set<SeatId>& owners) {
  if (std::ranges::all_of(owners, [this](SeatId owner) { return workload(owner).owned == 0; })) return;
  for (const SubtaskId subtask : tallies_.ids()) {
    if (owners.contains(claims[subtask].owner)) touch(subtask);
  }
}

void SubtaskStates::found(SeatId founder) {
  founder_ = std::max(founder_, founder);
  for (const SubtaskId subtask : tallies_.ids()) {
    if (tallies_[subtask].admitted) claims.raise(subtask, {.claim = {.author = founder}, .owner = founder});
    touch(subtask);
  }
}

void SubtaskStates::add(const Added& added) {
  const std::optional<Growth> growth = listings.batches() ? listings.batches()->apply(added.batch) : std::nullopt;
  if (!growth) return;
  estimates.take_in_new_rules();
  track_records.take_in_new_rules(growth->subtasks);
  untried_.resize(track_records.families());
  follow(*growth);
  for (const File& file : added.batch->files) {
    if (file.shipped) lineage.recheck_availability(file.shipped->digest);
  }
  if (added.batch->owner == SeatId{}) return;
  // It outbids the claim of any founder, and no seizure.
  const Claim first{.author = SeatId{std::numeric_limits<std::uint64_t>::max()}};
  for (const SubtaskId subtask : growth->subtasks) {
    if (graph.is_command(subtask)) claims.raise(subtask, {.claim = first, .owner = added.batch->owner});
    touch(subtask);
  }
}

void SubtaskStates::grant(SubtaskId subtask, const Granted& granted, Duration at) {
  if (granted.grounds == Grounds::backup) {
    Setbacks& setbacks = claims.record_setback(subtask);
    setbacks.backup_epoch = std::max(setbacks.backup_epoch.value_or(0), granted.ownership.claim.epoch);
    setbacks.backed_up_at = std::max(setbacks.backed_up_at, at);
  }
  claims.raise(subtask, granted.ownership);
  touch(subtask);
}

void SubtaskStates::start(SeatId author, SubtaskId subtask, const Started& started, Duration at) {
  claims.raise(subtask, {.claim = started.claim, .owner = author, .use = ClaimUse::running});
  claims.open_run({subtask, author, at, started.read, started.resumed, started.is_cold});
  workloads_[author].busy_cores += graph.needs(subtask).cores;
  on_runs_changed(subtask);
}

void SubtaskStates::accept(SeatId author, SubtaskId subtask, const Receipt& receipt, Duration at) {
  if (!receipt.failure && receipt.wrote.size() != graph.declared_outputs(subtask).size()) return;
  if (receipt.reissued) {
    claims.raise(subtask, {.claim = receipt.claim, .owner = author, .use = ClaimUse::spent});
    return lineage.add(subtask, {&receipt, author});
  }
  const std::optional<OpenRun> run = end_run(author, subtask, receipt.claim);
  if (receipt.failure) {
    if (run) track_records.add_failure(subtask, {author, receipt.claim, receipt.read, &*receipt.failure, at});
    if (receipt.failure->will_retry) return;
    track_records.add_final_failure(subtask);
  } else {
    track_records.add_success(subtask, author, at - receipt.duration);
    estimates.learn(subtask, receipt, {author, roster_[author].offer.speed, at, run && run->is_cold});
  }
  lineage.add(subtask, {&receipt, author});
}

void SubtaskStates::abandon(SeatId author, SubtaskId subtask, const Abandoned& abandoned, Duration at) {
  if (abandoned.disk_full) ++claims.record_setback(subtask).full_disks;
  if (abandoned.memory > 0) grown_needs.raise(graph, subtask, abandoned.memory);
  if (abandoned.inability)
    track_records.add_failure(subtask, {author, abandoned.claim, std::nullopt, &*abandoned.inability, at});
  end_run(author, subtask, abandoned.claim);
}

std::optional<OpenRun> SubtaskStates::end_run(SeatId author, SubtaskId subtask, const Claim& claim) {
  claims.raise(subtask, {.claim = claim, .owner = author, .use = ClaimUse::spent});
  const std::optional<OpenRun> run = claims.close_run(subtask, author);
  if (run) workloads_[author].busy_cores -= graph.needs(subtask).cores;
  on_runs_changed(subtask);
  return run;
}

void SubtaskStates::on_runs_changed(SubtaskId subtask) {
  lineage.set_running(subtask, is_running(subtask));
  touch(subtask);
}

void SubtaskStates::follow_lineage() {
  for (;;) {
    for (const SubtaskId subtask : lineage.take_changes()) reconsider(subtask);
    std::optional<Growth> growth = listings.grow();
    if (!growth) growth = loops.grow();
    if (!growth) return;
    follow(*growth);
  }
}

void SubtaskStates::reconsider(SubtaskId subtask) {
  touch(subtask);
  listings.reconsider(subtask, lineage);
  loops.reconsider(subtask);
}

void SubtaskStates::follow(const Growth& growth) {
  claims.resize(graph.size());
  placements_.resize(graph.size());
  tallies_.resize(graph.size());
  for (const SubtaskId subtask : growth.subtasks) {
    if (!pins_.empty() && graph.is_command(subtask)) apply_pin(subtask);
  }
  lineage.follow(growth);
  for (const SubtaskId subtask : growth.subtasks) admit(subtask);
}

void SubtaskStates::admit(SubtaskId subtask) {
  if (!graph.is_command(subtask) || graph[subtask].is_retired || std::exchange(tallies_[subtask].admitted, true))
    return;
  if (is_before(loops.stamp_of(subtask), loops.settled().round)) {
    // Its inputs are gone, so nobody may run it.
    return claims.raise(subtask,
                        {.claim = {.epoch = std::numeric_limits<std::uint32_t>::max()}, .use = ClaimUse::spent});
  }
  claims.raise(subtask, {.claim = {.author = founder_}, .owner = founder_});
  if (!graph.task().precedents.empty()) admitted_.push_back(subtask);
  cached_receipts_.add(subtask);
  const SubtaskKey key = graph.key(subtask);
  if (const auto placement = early_placements_.extract(key)) placements_[subtask] = placement.mapped();
  if (const auto mentions = early_mentions_.extract(key)) {
    for (const Mention& mention : mentions.mapped()) deliver(key, mention);
  }
}

void SubtaskStates::touch(SubtaskId subtask) {
  if (!graph.is_command(subtask)) return;
  const Ownership& ownership = claims[subtask];
  Tally& tally = tallies_[subtask];
  if (tally.needed) --workloads_[tally.owner].owned;
  if (tally.backlog && --workloads_[tally.owner].backlog == 0) backlogged_.erase(tally.owner);
  tally.owner = ownership.owner;
  tally.needed = lineage.is_needed(subtask);
  tally.backlog = lineage.is_ready(subtask) && awaits_start(subtask);
  const bool untried = tally.backlog && !track_records.has_failed_runs(subtask);
  if (std::exchange(tally.untried, untried) != untried) {
    std::uint32_t& count = untried_[track_records.family_of(subtask)];
    untried ? ++count : --count;
  }
  if (tally.needed) ++workloads_[tally.owner].owned;
  if (tally.backlog && ++workloads_[tally.owner].backlog == 1) backlogged_.insert(tally.owner);

  if (is_limited(subtask)) {
    const bool is_holding = is_running(subtask) || (tally.needed && ownership.claim.is_permit());
    permits.set(graph[subtask].rule, subtask, is_holding, !is_holding && lineage.is_ready(subtask));
  }
  if (tally.needed && is_orphan(subtask)) {
    orphans_.insert(subtask);
  } else {
    orphans_.erase(subtask);
  }
  if (!std::exchange(tally.changed, true)) changes_.push_back(subtask);
}

bool SubtaskStates::is_orphan(SubtaskId subtask) const {
  const Ownership& ownership = claims[subtask];
  // Whatever must make its inputs again may need that permit.
  const bool wastes_a_permit = ownership.claim.is_permit() && is_limited(subtask) && !lineage.is_ready(subtask);
  return (ownership.use == ClaimUse::spent || !roster_.is_live(ownership.owner) || wastes_a_permit) &&
         !is_running(subtask);
}

}  // namespace artel
