#include "lib/journal/view.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"

namespace artel {

View::View(std::shared_ptr<const Graph> graph)
    : graph_(std::move(graph)),
      holdings_(task(), roster_),
      claims_(graph_->size()),
      lineage_(*graph_, holdings_),
      estimates_(task()),
      placements_(graph_->size()),
      tallies_(graph_->size()) {}

bool View::apply(SeatId author, const Entry& entry) {
  if (!fits(entry.fact)) return false;
  latest_time_ = std::max(latest_time_, entry.at);
  std::visit(Overloaded{
                 [&](const Joined& joined) { join(author, joined, entry.at); },
                 [&](const Offered& offered) { roster_.apply(author, offered); },
                 [&](const Declared& declared) {
                   if (!roster_.apply(declared)) return;
                   lineage_.recheck_availability();
                   touch_all_of(declared.seat);
                 },
                 [&](const RollCalled& called) { roster_.apply(author, called); },
                 [&](const Answered& answered) { roster_.apply(author, answered); },
                 [&](const Claimed& claimed) { grant(claimed); },
                 [&](const Planned& planned) { adopt({planned.epoch, author}, planned); },
                 [&](const Wanted& wanted) {
                   if (Edition{wanted.epoch, author} < wanted_edition_) return;
                   wanted_edition_ = {wanted.epoch, author};
                   wanted_ = &wanted;
                 },
                 [&](const Started& started) { start(author, started, entry.at); },
                 [&](const Receipt& receipt) { accept(author, receipt); },
                 [&](const Abandoned& abandoned) {
                   if (abandoned.disk_full) ++claims_.record_setback(abandoned.subtask).full_disks;
                   end_run(author, abandoned.subtask, abandoned.claim);
                 },
                 [&](const Holds& holds) {
                   for (const Digest& digest : holds.digests) hold(author, digest, holds.held);
                 },
                 [&](const Parked& parked) {
                   holdings_.apply(parked);
                   lineage_.recheck_availability(parked.digest);
                 },
             },
             entry.fact);
  for (const SubtaskId subtask : lineage_.take_changes()) touch(subtask);
  return true;
}

Workload View::workload(SeatId seat) const {
  const auto found = workloads_.find(seat);
  return found == workloads_.end() ? Workload{} : found->second;
}

std::vector<OpenRun> View::runs_on(Liveness liveness, SubtaskId subtask) const {
  std::vector<OpenRun> runs = claims_.open_runs(subtask);
  std::erase_if(runs, [&](const OpenRun& run) { return roster_[run.seat].standing.liveness != liveness; });
  return runs;
}

std::vector<SubtaskId> View::take_changes() {
  for (const SubtaskId subtask : changes_) tallies_[subtask].changed = false;
  return std::exchange(changes_, {});
}

bool View::fits(const Fact& fact) const {
  const auto exists = [this](SubtaskId subtask) { return task().subtasks.contains(subtask); };
  return std::visit(
      Overloaded{
          [&](const Claimed& claimed) { return std::ranges::all_of(claimed.grants, exists, &Grant::subtask); },
          [&](const Planned& planned) {
            return std::ranges::all_of(planned.lanes,
                                       [&](const Lane& lane) { return std::ranges::all_of(lane.subtasks, exists); });
          },
          [&](const Started& started) { return exists(started.subtask); },
          [&](const Abandoned& abandoned) { return exists(abandoned.subtask); },
          [&](const Receipt& receipt) {
            return exists(receipt.subtask) &&
                   (receipt.failure || receipt.wrote.size() == graph()[receipt.subtask].outputs.size());
          },
          [](const auto&) { return true; },
      },
      fact);
}

void View::join(SeatId author, const Joined& joined, Duration at) {
  roster_.apply(author, joined, at);
  if (joined.founder) {
    founder_ = std::max(founder_, author);
    for (const SubtaskId subtask : graph_->subtasks()) {
      claims_.raise(subtask, {.claim = {.author = author}, .owner = author});
      touch(subtask);
    }
  }
  touch_all_of(author);
}

void View::grant(const Claimed& claimed) {
  for (const Grant& grant : claimed.grants) {
    if (claimed.grounds == Grounds::backup) ++claims_.record_setback(grant.subtask).backups;
    claims_.raise(grant.subtask, {grant.claim, claimed.owner, claimed.plan});
    touch(grant.subtask);
  }
}

void View::adopt(Edition edition, const Planned& plan) {
  if (edition < plan_edition_) return;
  const auto place = [this](const Planned& planned, bool current) {
    for (const Lane& lane : planned.lanes) {
      for (std::uint32_t position = 0; const SubtaskId subtask : lane.subtasks) {
        placements_[subtask] = current ? Placement{lane.seat, position++} : Placement{};
        touch(subtask);
      }
    }
  };
  if (plan_ != nullptr) place(*plan_, false);
  place(plan, true);
  plan_ = &plan;
  plan_edition_ = edition;
}

void View::start(SeatId author, const Started& started, Duration at) {
  claims_.raise(started.subtask, {.claim = started.claim, .owner = author, .use = ClaimUse::running});
  claims_.open_run({started.subtask, author, at});
  workloads_[author].busy_cores += graph_->needs(started.subtask).cores;
  touch(started.subtask);
}

void View::end_run(SeatId author, SubtaskId subtask, const Claim& claim) {
  claims_.raise(subtask, {.claim = claim, .owner = author, .use = ClaimUse::spent});
  if (claims_.close_run(subtask, author)) workloads_[author].busy_cores -= graph_->needs(subtask).cores;
  touch(subtask);
}

void View::accept(SeatId author, const Receipt& receipt) {
  if (receipt.reissued) {
    claims_.raise(receipt.subtask, {.claim = receipt.claim, .owner = author, .use = ClaimUse::spent});
    lineage_.add({&receipt, author});
    return;
  }
  end_run(author, receipt.subtask, receipt.claim);
  if (receipt.failure) {
    ++claims_.record_setback(receipt.subtask).failures;
    if (receipt.failure->will_retry) return;
  } else {
    estimates_.learn(receipt, roster_[author].offer.speed);
    for (const Blob& output : receipt.wrote) hold(author, output.digest, true);
  }
  lineage_.add({&receipt, author});
}

void View::hold(SeatId holder, const Digest& digest, bool held) {
  holdings_.set(holder, digest, held);
  lineage_.recheck_availability(digest);
}

void View::touch(SubtaskId subtask) {
  const Title& title = claims_[subtask];
  Tally& tally = tallies_[subtask];
  if (tally.needed) --workloads_[tally.owner].owned;
  if (tally.backlog) --workloads_[tally.owner].backlog;
  tally.owner = title.owner;
  tally.needed = lineage_.is_needed(subtask);
  tally.backlog = title.use == ClaimUse::fresh && lineage_.is_ready(subtask);
  if (tally.needed) ++workloads_[tally.owner].owned;
  if (tally.backlog) ++workloads_[tally.owner].backlog;

  if (tally.needed && (title.use == ClaimUse::spent || !roster_.is_live(title.owner))) {
    orphans_.insert(subtask);
  } else {
    orphans_.erase(subtask);
  }
  if (!std::exchange(tally.changed, true)) changes_.push_back(subtask);
}

void View::touch_all_of(SeatId owner) {
  if (workload(owner).owned == 0) return;
  for (const SubtaskId subtask : graph_->subtasks()) {
    if (claims_[subtask].owner == owner) touch(subtask);
  }
}

}  // namespace artel
