#include "agent/community/steward/plan_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/community/tuning.hpp"
#include "lib/base/text.hpp"
#include "lib/graph/strips.hpp"
#include "lib/journal/forecast.hpp"

namespace artel {
namespace {

std::vector<SeatId> seats_of(const PlanInput& input) {
  std::vector<SeatId> seats;
  std::ranges::transform(input.planned.lanes, std::back_inserter(seats), &Lane::seat);
  return seats;
}

/// Who has each subtask now, and the order over all lanes in which they were meant to start.
planning::Plan plan_in_force(const View& view, const PlanInput& input, const planning::Remainder& remainder) {
  Table<SubtaskId, Duration> order = upward_ranks(view.graph(), input.situation.work);
  for (Duration& rank : order) rank = -rank;
  for (const Lane& lane : view.plan()->lanes) {
    for (std::size_t index = 0; index < std::min(lane.starts.size(), lane.subtasks.size()); ++index) {
      if (const auto subtask = view.graph().find(lane.subtasks[index])) order[*subtask] = lane.starts[index];
    }
  }
  const auto nobody = static_cast<WorkerId>(input.situation.workers.size());
  planning::Plan plan;
  for (const SubtaskId subtask : remainder.subtasks) {
    plan.slots.push_back({input.situation.owner(subtask).value_or(nobody), to_seconds(order[subtask])});
  }
  return plan;
}

/// A plan's length, with its transfers priced in: the planners' model lets any number share a link at full speed.
double cost_of(const planning::Problem& problem, const planning::Plan& plan) {
  std::set<std::pair<planning::JobId, WorkerId>> sent;
  double moving = 0;
  for (const planning::JobId job : problem.jobs.ids()) {
    if (problem.jobs[job].is_junction) continue;
    const WorkerId worker = plan.slots[job].worker;
    std::uint64_t bytes = 0;
    for (const planning::Edge& edge : problem.jobs[job].parents) {
      if (plan.slots[edge.parent].worker != worker && sent.emplace(edge.parent, worker).second) bytes += edge.bytes;
    }
    for (const planning::ExistingInput& input : problem.jobs[job].existing_inputs) {
      if (std::ranges::count(input.holders, worker) == 0) bytes += input.bytes;
    }
    moving += static_cast<double>(bytes) / problem.workers[worker].bytes_per_second;
  }
  return plan.makespan + (transfer_price * moving / static_cast<double>(problem.workers.size()));
}

std::map<SubtaskId, planning::Slot> by_subtask(const planning::Remainder& remainder, const planning::Plan& plan) {
  std::map<SubtaskId, planning::Slot> slots;
  for (const planning::JobId job : remainder.subtasks.ids()) slots[remainder.subtasks[job]] = plan.slots[job];
  return slots;
}

/// The planners know nothing of strips, and would take them apart for any gain.
bool is_mostly_strips(const View& view) {
  const Graph& graph = view.graph();
  std::size_t steps = 0;
  for (const SubtaskId subtask : graph.subtasks()) {
    const std::optional<SubtaskId> lead = view.lineage().is_needed(subtask) ? lead_of(graph, subtask) : std::nullopt;
    if (lead && graph[*lead].rule == graph[subtask].rule) ++steps;
  }
  return 2 * steps > view.lineage().needed_count();
}

}  // namespace

PlanFound search_plan(const SearchPlan& request) {
  const double to_beat = request.ratio_to_beat * planning::retime(request.problem, *request.search.from).makespan;
  if (planning::lower_bound(request.problem) > to_beat) return {request.seat};
  planning::Plan plan = planning::make_plan(request.problem, request.search);
  return {request.seat, plan.makespan <= to_beat ? std::optional(std::move(plan)) : std::nullopt};
}

void PlanSearch::advance() {
  const View& view = replica_.view;
  const TimePoint now = replica_.clock.now;
  if (std::exchange(seen_edition_, view.plan_edition()) != view.plan_edition() && !view.plan()->searched) {
    pending_.reset();
    awaits_times_ = false;
    due_ = place() ? std::optional(now + searchers_pause) : std::nullopt;
  }
  if (!due_ || *due_ > now) return;
  due_.reset();
  if (pending_ && pending_->found) return judge(*std::exchange(pending_, std::nullopt));
  search();
}

void PlanSearch::on_beat() {
  if (std::exchange(awaits_times_, false)) due_ = replica_.clock.now;
}

void PlanSearch::on_found(const PlanFound& found) {
  searching_ = false;
  const std::optional<std::size_t> turn = place();
  if (!found.plan || !turn) pending_.reset();
  if (!pending_) return;
  pending_->found = found.plan;
  due_ = replica_.clock.now + (searchers_pause * static_cast<int>(*turn));
}

std::optional<std::size_t> PlanSearch::place() const {
  const View& view = replica_.view;
  if (reservations_.is_sold()) return std::nullopt;         // Its plan is the quote.
  if (view.loops().open() != nullptr) return std::nullopt;  // The next rounds would outdate it.
  if (view.lineage().needed_count() > searched_subtasks_max || view.plan()->lanes.size() < 2) return std::nullopt;
  // A search would move all that the plan after a loss has taken care to leave.
  const auto is_from_the_lost = [&view](const Move& move) {
    return view.roster()[move.from].standing.liveness == Liveness::lost;
  };
  if (std::ranges::any_of(view.plan()->moves, is_from_the_lost)) return std::nullopt;
  const std::vector<Lane>& lanes = view.plan()->lanes;
  const auto place = static_cast<std::size_t>(std::ranges::find(lanes, replica_.me, &Lane::seat) - lanes.begin());
  return place < std::min(lanes.size(), searchers_max) ? std::optional(place) : std::nullopt;
}

void PlanSearch::search() {
  const View& view = replica_.view;
  const Graph& graph = view.graph();
  // In a busy pool cores come and go, and no timetable holds for long.
  if (!place() || pool_.share_of(replica_.task) > 0 || is_mostly_strips(view)) return;
  awaits_times_ = true;
  if (searching_) return;
  Duration work{};
  std::int64_t subtasks = 0;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (!view.lineage().is_needed(subtask)) continue;
    const std::optional<Duration> each = view.estimates().work(subtask);
    if (!each) return;
    work += *each;
    ++subtasks;
  }
  awaits_times_ = false;
  if (subtasks == 0 || work / subtasks < searched_work_min) return;

  const Duration left = time_to_finish(view, replica_.time()).value_or(0s);
  // Half of what remains of the allowance, so that the next reshuffle has some too.
  const Duration time =
      std::min(left / lengths_per_search, (((replica_.time() + left) / lengths_per_search) - spent_) / 2);
  if (time < search_time_min) return;
  const PlanInput input = plan_input_of(view, replica_.time());
  if (input.situation.workers.size() < 2) return;
  planning::Remainder remainder = planning::remainder_of(graph, input.situation);
  const std::uint64_t first_plan = planning::steps_for_first_plan(remainder.problem);
  const auto affordable = static_cast<std::uint64_t>(to_seconds(time) * search_steps_per_second);
  if (remainder.problem.jobs.size() < 2 || first_plan > first_plan_steps_max ||
      affordable < plans_per_search_min * first_plan)
    return;

  const std::uint64_t steps = std::min({affordable, plans_per_search_max * first_plan, steps_max_});
  spent_ += from_seconds(static_cast<double>(steps) / search_steps_per_second);
  searching_ = true;
  planning::Search search{.seed = random_.next(), .steps = steps, .from = plan_in_force(view, input, remainder)};
  effects_.emit(SearchPlan{replica_.me, std::exchange(remainder.problem, {}), std::move(search), 1 - clear_gain});
  pending_ = {seats_of(input), std::move(remainder), view.loops().settled().round};
}

void PlanSearch::judge(const PendingSearch& pending) {
  const View& view = replica_.view;
  PlanInput input = plan_input_of(view, replica_.time());
  if (seats_of(input) != pending.workers || pending.settled != view.loops().settled().round || !view.orphans().empty())
    return;

  // Work has gone on meanwhile, and another member may have found something too: time both plans from here.
  const planning::Remainder remainder = planning::remainder_of(view.graph(), input.situation);
  if (remainder.problem.jobs.empty()) return;
  const planning::Plan in_force = plan_in_force(view, input, remainder);
  std::map<SubtaskId, planning::Slot> slots = by_subtask(pending.remainder, *pending.found);
  planning::Plan found = in_force;
  for (const planning::JobId job : remainder.subtasks.ids()) {
    if (const auto slot = slots.find(remainder.subtasks[job]); slot != slots.end()) found.slots[job] = slot->second;
  }
  found = planning::retime(remainder.problem, found);
  const planning::Plan before = planning::retime(remainder.problem, in_force);
  if (found.makespan > before.makespan * (1 - clear_gain)) return;
  if (cost_of(remainder.problem, found) > cost_of(remainder.problem, before) * (1 - clear_gain)) return;

  Planned planned = fill_in(view, std::move(input.planned), planning::lanes_of(remainder, found));
  planned.searched = true;
  slots = by_subtask(remainder, found);
  for (Lane& lane : planned.lanes) {
    for (const SubtaskKey key : lane.subtasks)
      lane.starts.push_back(from_seconds(slots[*view.graph().find(key)].start));
  }
  planned.reason = fmt::format("a search found a plan that ends {} sooner",
                               format_duration(from_seconds(before.makespan - found.makespan)));
  publish(replica_, effects_, std::move(planned));
}

}  // namespace artel
