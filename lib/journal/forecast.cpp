#include "lib/journal/forecast.hpp"

#include <algorithm>

namespace artel {
namespace {

/// Long enough that a first plan spreads the work, and short enough that it does not move gigabytes to do so.
constexpr Duration blind_guess = 1s;

}  // namespace

Table<SubtaskId, Duration> remaining_work(const View& view, Duration now) {
  Table<SubtaskId, Duration> work(view.graph().size());
  for (const SubtaskId subtask : work.ids()) {
    if (!view.lineage().is_needed(subtask)) continue;
    work[subtask] = view.estimates().rough_work(view.graph()[subtask].rule).value_or(blind_guess);
  }
  for (const auto& [key, run] : view.claims().open_runs()) {
    const Member& runner = view.roster()[run.seat];
    if (work[run.subtask] == 0s || !runner.is_live() || view.claims()[run.subtask].owner != run.seat) continue;
    // A run that has outlasted its estimate is taken to need a share of its time so far.
    const Duration done = from_seconds(to_seconds(now - run.since) * runner.offer.speed);
    work[run.subtask] = std::max({work[run.subtask] - done, done / 10, Duration(1us)});
  }
  return work;
}

std::optional<Duration> time_to_finish(const View& view, Duration now) {
  if (view.lineage().needed_count() == 0) return 0s;
  double power = 0;
  double top_speed = 0;
  for (const Member* member : view.roster().live()) {
    power += member->offer.power();
    if (member->offer.resources.cores > 0) top_speed = std::max(top_speed, member->offer.speed);
  }
  if (power == 0 || !view.estimates().rough_work(RuleId{})) return std::nullopt;

  const Table<SubtaskId, Duration> work = remaining_work(view, now);
  double core_seconds = 0;
  for (const SubtaskId subtask : work.ids())
    core_seconds += to_seconds(work[subtask]) * view.graph().needs(subtask).cores;
  const double path_seconds = to_seconds(std::ranges::max(upward_ranks(view.graph(), work)));
  return from_seconds(std::max(core_seconds / power, path_seconds / top_speed));
}

}  // namespace artel
