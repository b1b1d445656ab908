#include "lib/journal/forecast.hpp"

#include <algorithm>

#include "lib/journal/tuning.hpp"

namespace artel {
namespace {

/// The needed subtasks that are running, with the work done on each: by its owner, if it has several runs.
std::map<SubtaskId, Duration> work_under_way(const View& view, Duration now) {
  std::map<SubtaskId, Duration> done;
  for (const auto& [key, run] : view.claims().open_runs()) {
    const Member& runner = view.roster()[run.seat];
    if (!view.lineage().is_needed(run.subtask) || !runner.is_live() || view.awaits_start(run.subtask)) continue;
    if (done.contains(run.subtask) && view.claims()[run.subtask].owner != run.seat) continue;
    done[run.subtask] = from_seconds(to_seconds(now - run.since + run.resumed) * runner.offer.speed);
  }
  return done;
}

/// A run that has outlasted its estimate is taken to need a share of its time so far.
Duration left_of(Duration work, Duration done) { return std::max({work - done, done / 10, Duration(1us)}); }

void take_off_what_is_done(const View& view, const std::map<SubtaskId, Duration>& under_way,
                           Table<SubtaskId, Duration>& work) {
  for (const auto& [subtask, done] : under_way) work[subtask] = left_of(work[subtask], done);
  if (std::ranges::none_of(view.task().rules, &Rule::has_checkpoint)) return;
  for (const SubtaskId subtask : work.ids()) {
    if (work[subtask] > 0s && !under_way.contains(subtask))
      work[subtask] = left_of(work[subtask], view.checkpoints().saved(subtask));
  }
}

Outlook outlook_with(const View& view, const Table<SubtaskId, Duration>& work,
                     const std::map<SubtaskId, Duration>& under_way) {
  std::vector<SubtaskId> running;
  running.reserve(under_way.size());
  for (const auto& [subtask, done] : under_way) running.push_back(subtask);
  double link = view.roster().live().empty() ? Offer{}.bytes_per_second : 0;
  for (const Member* member : view.roster().live()) link = std::max(link, member->offer.bytes_per_second);
  return {view.graph(), work, running, [&](FileId file) {
            return from_seconds(static_cast<double>(view.estimates().bytes_of(view.graph(), file)) / link);
          }};
}

}  // namespace

Table<SubtaskId, Duration> remaining_work(const View& view, Duration now) {
  Table<SubtaskId, Duration> work(view.graph().size());
  for (const SubtaskId subtask : work.ids()) {
    if (!view.lineage().is_needed(subtask)) continue;
    work[subtask] = view.estimates().rough_work(subtask).value_or(blind_guess);
  }
  const std::map<SubtaskId, Duration> under_way = work_under_way(view, now);
  take_off_what_is_done(view, under_way, work);
  return work;
}

std::optional<Outlook> firm_outlook(const View& view, Duration now) {
  if (view.loops().open() != nullptr) return std::nullopt;
  const Graph& graph = view.graph();
  Table<RuleId, std::optional<Duration>> by_rule;
  for (const RuleId rule : view.task().rules.ids()) by_rule.push_back(view.estimates().firm_work(rule));
  // Until siblings have proved alike, a run that outlasts the estimate shows that to be too low for all of them.
  const std::map<SubtaskId, Duration> under_way = work_under_way(view, now);
  for (const auto& [subtask, done] : under_way) {
    std::optional<Duration>& each = by_rule[graph[subtask].rule];
    if (each && !view.estimates().benchmark(subtask))
      each = std::max(*each, from_seconds(to_seconds(done) / view.estimates().weight_of(subtask)));
  }

  Table<SubtaskId, Duration> work(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    if (graph[subtask].kind == SubtaskKind::placeholder) return std::nullopt;
    if (!view.lineage().is_needed(subtask)) continue;
    const std::optional<Duration>& each = by_rule[graph[subtask].rule];
    if (!each) return std::nullopt;
    work[subtask] = std::max<Duration>(
        graph[subtask].settings ? from_seconds(to_seconds(*each) * view.estimates().weight_of(subtask)) : *each, 1us);
  }
  take_off_what_is_done(view, under_way, work);
  return outlook_with(view, work, under_way);
}

std::optional<Outlook> rough_outlook(const View& view, Duration now) {
  if (!view.estimates().rough_work(RuleId{})) return std::nullopt;
  return outlook_with(view, remaining_work(view, now), work_under_way(view, now));
}

std::vector<Offer> offers_of_members(const View& view) {
  std::vector<Offer> offers;
  for (const Member* member : view.roster().live()) offers.push_back(member->offer);
  std::ranges::stable_sort(offers, std::greater{}, &Offer::speed);
  return offers;
}

std::uint32_t unhurried_cores(const View& view) {
  return view.wanted() != nullptr && view.wanted()->demand.unhurried ? view.wanted()->demand.needed : 0;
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
