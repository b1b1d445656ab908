#include "agent/community/stragglers.hpp"

#include <algorithm>

#include "lib/journal/forecast.hpp"

namespace artel {
namespace {

// A run is late once it has taken both this many times as long as it should, and this much longer.
constexpr int late_factor = 3;
constexpr Duration late_margin = 3s;

bool is_late(const View& view, const OpenRun& run, Duration now, const Offer& fastest) {
  const Title& title = view.claims()[run.subtask];
  if (title.owner != run.seat || title.use != ClaimUse::running || !view.roster().is_live(run.seat)) return false;
  if (!view.lineage().is_ready(run.subtask) || view.claims().setbacks(run.subtask).backups >= backups_max) return false;
  const std::optional<Duration> work = view.estimates().firm_work(view.graph()[run.subtask].rule);
  if (!work) return false;
  const Duration expected = fastest.time_for(*work);
  return now - run.since > std::max(late_factor * expected, expected + late_margin);
}

const Member* idle_member_for(const View& view, SubtaskId subtask) {
  const std::vector<OpenRun> runs = view.claims().open_runs(subtask);
  const Member* best = nullptr;
  for (const Member* member : view.roster().live()) {
    const Workload workload = view.workload(member->seat);
    Resources free = member->offer.resources;
    free.cores -= std::min(free.cores, workload.busy_cores + workload.backlog);
    if (!satisfies(free, view.graph().needs(subtask)) || !view.aptitudes().fits(member->seat, subtask)) continue;
    if (std::ranges::find(runs, member->seat, &OpenRun::seat) != runs.end()) continue;
    if (best == nullptr || member->offer.speed > best->offer.speed) best = member;
  }
  return best;
}

}  // namespace

std::vector<SubtaskId> find_stragglers(const View& view, Duration now) {
  const auto speed = [](const Member* member) { return member->offer.speed; };
  const Offer& fastest = std::ranges::max(view.roster().live(), {}, speed)->offer;
  std::vector<OpenRun> late;
  for (const auto& [key, run] : view.claims().open_runs()) {
    if (is_late(view, run, now, fastest)) late.push_back(run);
  }
  if (late.empty()) return {};

  // Nobody knows how long a straggler will go on: take it to need as long again.
  const Table<SubtaskId, Duration> ranks = upward_ranks(view.graph(), remaining_work(view, now));
  const Duration all_else = time_to_finish(view, now).value_or(0s);
  std::vector<SubtaskId> stragglers;
  for (const OpenRun& run : late) {
    if (fastest.time_for(ranks[run.subtask]) + (now - run.since) >= all_else) stragglers.push_back(run.subtask);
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
                          view.claims()[straggler].owner});
    replica.rush_to(member->seat);
  }
}

}  // namespace artel
