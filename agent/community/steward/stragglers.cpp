#include "agent/community/steward/stragglers.hpp"

#include <algorithm>

#include "lib/journal/forecast.hpp"
#include "lib/wire/crowds.hpp"

namespace artel {
namespace {

/// A run is late once it has taken both this many times as long as it should, and this much longer.
struct Lateness {
  int factor;
  Duration margin;
};
constexpr Lateness by_a_firm_time{3, 3s};
/// One or two may be all that there will be, if everything else waits for the run.
constexpr Lateness by_a_few_siblings{6, 10s};
constexpr std::size_t late_part_max = 10;

bool may_have_a_backup(const View& view, const OpenRun& run) {
  const Rule& rule = view.task().rule_of(run.subtask);
  if (!rule.backup || rule.at_most || !view.roster().is_live(run.seat) || !view.lineage().is_ready(run.subtask))
    return false;
  const Setbacks setbacks = view.claims().setbacks(run.subtask);
  // Were a backup to get one in turn, some run would always be going, and no failure or death would ever be judged.
  const Claim& claim = view.claims()[run.subtask].claim;
  if (claim.epoch == setbacks.backup_epoch && claim.hops == 0) return false;
  return (!setbacks.backup_epoch || setbacks.backed_up_at < run.since) &&
         view.runs_on(Liveness::alive, run.subtask).size() == 1;
}

const Offer& fastest_offer(const View& view) {
  return std::ranges::max(view.roster().live(), {}, [](const Member* member) { return member->offer.speed; })->offer;
}

bool is_late(const View& view, const OpenRun& run, Duration now, const Offer& fastest) {
  const RuleId rule = view.graph()[run.subtask].rule;
  const std::optional<Duration> firm = view.estimates().firm_work(run.subtask);
  if (!firm && !view.estimates().has_samples(rule)) return false;
  const Duration start_up = run.is_cold ? view.estimates().start_up(rule) : 0s;
  const Duration expected = start_up + fastest.time_for(firm ? *firm : *view.estimates().work(run.subtask));
  const Lateness& late = firm ? by_a_firm_time : by_a_few_siblings;
  const Duration estimate = view.task().estimate_of(run.subtask).value_or(0s);
  return now - run.since >
         std::max({late.factor * expected, expected + (late.margin * beats_per_round(view.roster().live().size())),
                   estimate, fastest.time_for(estimate)});
}

const Member* idle_member_for(const View& view, SubtaskId subtask) {
  const std::vector<OpenRun> runs = view.claims().open_runs(subtask);
  const Member* best = nullptr;
  for (const Member* member : view.roster().live()) {
    const Workload workload = view.workload(member->seat);
    Resources free = member->offer.resources;
    free.cores -= std::min(free.cores, workload.busy_cores + workload.backlog);
    if (!satisfies(free, view.needs(subtask)) || !view.exclusions().fits(member->seat, subtask)) continue;
    if (std::ranges::find(runs, member->seat, &OpenRun::seat) != runs.end()) continue;
    if (best == nullptr || member->offer.speed > best->offer.speed) best = member;
  }
  return best;
}

}  // namespace

bool has_a_late_run(const View& view, SeatId seat, Duration now) {
  const Offer& fastest = fastest_offer(view);
  return std::ranges::any_of(view.claims().open_runs(), [&](const auto& open) {
    return open.second.seat == seat && is_late(view, open.second, now, fastest) && may_have_a_backup(view, open.second);
  });
}

std::vector<SubtaskId> find_stragglers(const View& view, Duration now) {
  const Offer& fastest = fastest_offer(view);
  std::vector<OpenRun> late;
  for (const auto& [key, run] : view.claims().open_runs()) {
    if (is_late(view, run, now, fastest) && may_have_a_backup(view, run)) late.push_back(run);
  }
  // So many at once are late only in the news, or all for one cause, and second copies would add to that.
  const bool is_overload =
      late.size() > few_members_max && late.size() * late_part_max > view.claims().open_runs().size();
  if (late.empty() || is_overload) return {};

  // Nobody knows how long a straggler will go on: take it to need as long again.
  const Table<SubtaskId, Duration> ranks = upward_ranks(view.graph(), remaining_work(view, now));
  const Duration all_else = time_to_finish(view, now).value_or(0s);
  const Duration longest_path = fastest.time_for(std::ranges::max(ranks));
  std::vector<SubtaskId> stragglers;
  for (const OpenRun& run : late) {
    // A forecast counts on busy cores. Once some are idle, only a longer path gives the run any slack.
    const Duration end = idle_member_for(view, run.subtask) != nullptr ? std::min(all_else, longest_path) : all_else;
    if (fastest.time_for(ranks[run.subtask]) + (now - run.since) >= end) stragglers.push_back(run.subtask);
  }
  return stragglers;
}

void back_up(Replica& replica, std::span<const SubtaskId> stragglers) {
  for (const SubtaskId straggler : stragglers) {
    const Member* member = idle_member_for(replica.view, straggler);
    if (member == nullptr) continue;
    const View& view = replica.view;
    replica.write(Claimed{member->seat,
                          Grounds::backup,
                          view.plan_edition(),
                          {view.seize(straggler, replica.me)},
                          view.runs_on(Liveness::alive, straggler).front().seat});
    replica.push_to(member->seat);
  }
}

}  // namespace artel
