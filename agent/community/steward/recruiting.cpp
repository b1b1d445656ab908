#include "agent/community/steward/recruiting.hpp"

#include <algorithm>

#include "agent/community/files/cache_lookup.hpp"
#include "agent/community/files/second_copies.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/plan/pace.hpp"

namespace artel {
namespace {

/// How many runs each subtask could have at once. What waits behind one that no member fits does not count:
/// a task that is stuck must not sit on cores.
Table<SubtaskId, std::uint32_t> runs_within_reach(const View& view, std::span<const SubtaskId> stragglers) {
  const auto is_met = [&view](const Resources& needs) {
    return std::ranges::any_of(view.roster().live(),
                               [&needs](const Member* member) { return satisfies(member->offer.resources, needs); });
  };
  Table<RuleId, bool> is_rule_met;
  for (const Rule& rule : view.task().rules) is_rule_met.push_back(is_met(rule.needs));
  const auto fits = [&](SubtaskId subtask) {
    const bool has_its_own = &view.needs(subtask) != &view.task().rule_of(subtask).needs;
    return has_its_own ? is_met(view.needs(subtask)) : is_rule_met[view.graph()[subtask].rule];
  };

  Table<SubtaskId, std::uint32_t> runs(view.graph().size());
  Table<SubtaskId, bool> stuck(view.graph().size());
  for (const SubtaskId subtask : view.graph().subtasks()) {
    const bool is_command = view.graph().is_command(subtask);
    if (is_command && !view.lineage().is_needed(subtask)) continue;
    bool behind_stuck = false;
    view.graph().for_each_parent(subtask, [&](SubtaskId parent) { behind_stuck = behind_stuck || stuck[parent]; });
    stuck[subtask] = behind_stuck || (is_command && (!fits(subtask) || view.is_lacked_by_all(subtask)));
    if (behind_stuck || !is_command) continue;
    const bool awaits_run = view.awaits_start(subtask) || std::ranges::binary_search(stragglers, subtask);
    const std::size_t going = view.runs_on(Liveness::alive, subtask).size();
    runs[subtask] = std::max(static_cast<std::uint32_t>(going) + (awaits_run ? 1 : 0), 1U);
  }
  return runs;
}

bool has_unfit_members(const View& view) {
  return view.track_records().has_open_failures() || view.track_records().has_retries_due() ||
         !view.lacked_paths().empty() || std::ranges::any_of(view.roster().live(), [](const Member* member) {
           return !member->offer.declined.empty();
         });
}

/// The members that can do nothing for a subtask with such needs.
using Unable = std::set<std::pair<const Resources*, const Member*>>;

Unable members_that_fail(const View& view, const Table<SubtaskId, std::uint32_t>& runs) {
  Unable unable;
  if (!has_unfit_members(view)) return unable;
  for (const SubtaskId subtask : runs.ids()) {
    if (runs[subtask] == 0) continue;
    const std::vector<FailedRun> failed = view.track_records().failed_runs(subtask);
    for (const Member* member : view.roster().live()) {
      // One that has never succeeded is no witness for itself.
      const TrackRecord record = view.track_records().of(member->seat, view.track_records().family_of(subtask));
      if (view.exclusions().is_of_no_use(*member, subtask, failed) || (record.open > 0 && !record.has_succeeded))
        unable.emplace(&view.needs(subtask), member);
    }
  }
  return unable;
}

/// A board counts every member's cores toward the demand, so it is raised by those that are of no use to a rule. The
/// idle cores beside a late run are of no use to its backup.
void make_up_for_the_unable(const View& view, const Unable& unable, std::span<const SubtaskId> stragglers,
                            Demand& demand) {
  std::uint32_t most = 0;
  for (Want& want : demand.wants) {
    std::map<SeatId, std::uint32_t> useless;
    for (const SubtaskId straggler : stragglers) {
      if (view.needs(straggler) != want.needs) continue;
      const Member& host = view.roster()[view.runs_on(Liveness::alive, straggler).front().seat];
      const Workload workload = view.workload(host.seat);
      const std::uint32_t cores = host.offer.resources.cores;
      useless[host.seat] = cores - std::min(cores, workload.busy_cores + workload.backlog);
    }
    for (const auto& [needs, member] : unable) {
      if (*needs == want.needs)
        useless[member->seat] = want.needs.cores * slots_for(want.needs, member->offer.resources);
    }
    std::uint32_t extra = 0;
    for (const auto& [seat, cores] : useless) extra += cores;
    want.cores += extra;
    want.ready += extra;
    most = std::max(most, extra);
  }
  demand.cores += most;
  demand.needed += most;
}

bool has_files_at_risk(const View& view) {
  for (const FileId file : view.task().files.ids()) {
    if (!view.graph().is_result(file) && deserves_second_copy(view, file)) return true;
  }
  return false;
}

/// Cuts the demand down to what the times call for, where they can be relied on. True if the deadline would even leave
/// time to do everything again.
bool set_pace(const Replica& replica, const PoolNews& pool, std::size_t stragglers, Demand& demand) {
  const View& view = replica.view;
  const Duration now = replica.time();
  const std::optional<Duration>& deadline = view.task().deadline;
  const bool is_worth_a_look = deadline || (demand.cores > 1 && stragglers == 0 &&
                                            view.lineage().needed_count() <= Outlook::played_subtasks_max);
  if (!is_worth_a_look || has_unfit_members(view)) return false;
  const std::optional<Outlook> outlook = firm_outlook(view, now);
  if (!outlook) return false;

  const std::vector<Offer> offers = offers_of_members(view);
  Pace pace = pace_for(*outlook, offers, deadline, now, unhurried_cores(view));
  // That somewhat fewer would do as well holds only if subtasks move at no cost, and each cut costs a reshuffle.
  if (const Wanted* last = view.wanted(); last != nullptr && !pace.unhurried && 2 * pace.cores > last->demand.cores)
    pace.cores = pace.needed = std::max(pace.cores, last->demand.cores);
  if (const double share = pool.share_of(replica.task); share > 0)
    pace = pace_in_a_busy_pool(*outlook, offers, pace, share);
  if (stragglers > 0) pace = {.cores = pace.cores + static_cast<std::uint32_t>(stragglers), .hopeless = pace.hopeless};
  keep_to(pace, demand);
  return deadline && 2 * (now + outlook->time_on(pace.cores, offers)) < *deadline;
}

bool are_alike_but_for_readiness(Demand one, Demand other) {
  for (Demand* demand : {&one, &other}) {
    for (Want& want : demand->wants) want.ready = 0;
  }
  return one == other;
}

}  // namespace

void update_wanted_notice(Replica& replica, const PoolNews& pool, const Reservations& reservations,
                          std::span<const SubtaskId> stragglers, std::vector<AgentTag> called) {
  const View& view = replica.view;
  const Wanted* last = view.wanted();
  const Table<SubtaskId, std::uint32_t> runs = runs_within_reach(view, stragglers);
  Demand demand = demand_of(view.graph(), runs, view.grown_needs());
  // A sold task was quoted at full speed, and others are queued behind it.
  const bool can_afford_a_loss = !reservations.is_sold() && set_pace(replica, pool, stragglers.size(), demand);
  make_up_for_the_unable(view, members_that_fail(view, runs), stragglers, demand);
  demand.sought = sought_files(view);
  demand.called = std::move(called);
  demand.grain = grain_of(view.task(), [&view](RuleId rule) { return view.estimates().firm_work(rule); });
  // Once asked for, a spare stays, or it would come and go with every link of a chain.
  demand.spare = (last != nullptr && last->demand.spare) || (!can_afford_a_loss && has_files_at_risk(view));
  // What is ready changes all the time, and matters only against other tasks.
  if (last != nullptr && (pool.tasks > 1 ? last->demand == demand : are_alike_but_for_readiness(last->demand, demand)))
    return;
  replica.write(Wanted{last == nullptr ? 1 : last->epoch + 1, std::move(demand)});
  replica.push_to(board_seat);
}

}  // namespace artel
