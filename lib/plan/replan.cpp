#include "lib/plan/replan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "lib/graph/strips.hpp"
#include "lib/plan/shortlist.hpp"
#include "lib/plan/tuning.hpp"

namespace artel {
namespace {

/// What moves as one: a strip, or a single subtask.
struct Unit {
  std::vector<std::size_t> items;
  std::optional<WorkerId> home;
  bool is_settled = false;
  bool is_coupled = false;  // A step after its first waits for more than the step before.
  double seconds = 0;       // At speed 1.
  double core_seconds = 0;
  // Only where links differ: the files that it needs to begin, and the bytes that would go in and out after that.
  std::vector<Situation::FileFacts> first_inputs;
  std::uint64_t traffic = 0;

  bool is_strip() const { return items.size() > 1; }
};

/// Each worker's work in all, with no regard to its order.
class Loads {
 public:
  Loads(const Graph& graph, const Situation& situation)
      : workers_(situation.workers), core_seconds_(workers_.size()), shortlist_(workers_) {
    for (const Situation::Running& run : situation.running)
      add(run.worker, to_seconds(run.remaining) * workers_[run.worker].speed * graph.needs(run.subtask).cores);
  }

  const Shortlist& shortlist() const { return shortlist_; }

  double end_with(WorkerId worker, const Unit& unit) const {
    const Offer& offer = workers_[worker];
    double moving = static_cast<double>(unit.traffic) / offer.bytes_per_second;
    for (const Situation::FileFacts& input : unit.first_inputs) {
      if (std::ranges::count(input.holders, worker) > 0) continue;
      moving += to_seconds(
          transfer_time(input.bytes, input.holders.empty() ? offer : workers_[input.holders.front()], offer));
    }
    // Transfers hide behind other work, but not behind the unit's own.
    return std::max((unit.seconds / offer.speed) + moving, (core_seconds_[worker] + unit.core_seconds) / offer.power());
  }
  /// If the work could be cut anywhere.
  double mean_end_with(double core_seconds) const {
    double power = 0;
    for (const WorkerId worker : workers_.ids()) {
      power += workers_[worker].power();
      core_seconds += core_seconds_[worker];
    }
    return core_seconds / power;
  }
  void add(WorkerId worker, double core_seconds) {
    shortlist_.set_busy_until(worker, (core_seconds_[worker] += core_seconds) / workers_[worker].power());
  }

 private:
  const Table<WorkerId, Offer>& workers_;
  Table<WorkerId, double> core_seconds_;
  Shortlist shortlist_;
};

class Replanner {
 public:
  Replanner(const Graph& graph, const Situation& situation, bool after_a_loss)
      : graph_(graph), situation_(situation), after_a_loss_(after_a_loss) {
    // A strip is placed as a whole, so a plan of strips can look much further ahead.
    form_units(horizon_subtasks_max);
    if (!can_afford(units_.size())) form_units(horizon_comparisons_max / workers_weighed());
  }

  Schedule plan() const {
    if (!after_a_loss_ &&
        std::ranges::none_of(units_, [](const Unit& unit) { return unit.is_settled || unit.is_strip(); }))
      return plan_by_rank(graph_, situation_, backlog_);

    const bool has_strips = std::ranges::any_of(units_, &Unit::is_strip);
    const double whole_share = even_length();
    Schedule schedule = plan_within(whole_share, true);
    if (!can_afford(backlog_.items.size())) return schedule;
    // Where strips do not go evenly into workers, those that are left over can go from one to another instead.
    const bool is_coupled = std::ranges::any_of(units_, &Unit::is_coupled);
    const double share = has_strips ? finest_length() : whole_share;
    if (share * (is_coupled ? strip_loyalty : owner_loyalty) < whole_share) {
      Schedule finer = plan_within(share, false);
      if (is_clearly_shorter(finer, schedule, owner_loyalty))
        schedule = unless_as_good_already(is_coupled ? std::move(finer) : wrap_around(share, finer.length));
    }
    if (after_a_loss_) return schedule;
    Schedule afresh = plan_by_rank(graph_, situation_, backlog_);
    return is_clearly_shorter(afresh, schedule, has_strips ? strip_loyalty : owner_loyalty) ? afresh : schedule;
  }

 private:
  std::size_t workers_weighed() const { return std::min(situation_.workers.size(), workers_weighed_max); }
  /// To choose a worker for each of so many.
  bool can_afford(std::size_t choices) const { return choices * workers_weighed() <= horizon_comparisons_max; }

  static bool is_clearly_shorter(const Schedule& one, const Schedule& other, double factor) {
    return to_seconds(one.length) * factor < to_seconds(other.length);
  }

  /// Strips that are apart already need not be taken apart in another way.
  Schedule unless_as_good_already(Schedule schedule) const {
    if (after_a_loss_ || std::ranges::none_of(units_, &Unit::is_settled)) return schedule;
    Schedule present = Replanner(graph_, situation_, true).plan();
    return is_clearly_shorter(schedule, present, owner_loyalty) ? schedule : present;
  }

  /// Pins what fits into each worker's share, and leaves the rest to go wherever it ends soonest.
  Schedule plan_within(double share, bool pins_every_strip) const {
    const double limit = share_tolerance * share;
    Backlog backlog = backlog_;
    Loads loads(graph_, situation_);
    for (const Unit* unit : keep_at_home(backlog, loads, limit)) {
      const std::optional<WorkerId> worker = unit->is_strip() ? least_loaded(loads, *unit) : std::nullopt;
      if (worker && (pins_every_strip || loads.end_with(*worker, *unit) <= limit)) pin(backlog, loads, *unit, *worker);
    }
    return plan_by_rank(graph_, situation_, std::move(backlog));
  }

  /// McNaughton's rule: a strip that is left over fills one worker up to `length`, and goes on with the next. It goes
  /// first on each, since it may have to wait out a run at every crossing.
  Schedule wrap_around(double share, Duration length) const {
    const double limit = share_tolerance * to_seconds(length);
    Backlog backlog = backlog_;
    Loads loads(graph_, situation_);
    std::unordered_set<SubtaskId> wrapped;
    for (const Unit* unit : keep_at_home(backlog, loads, share_tolerance * share)) {
      if (!unit->is_strip()) continue;
      std::optional<WorkerId> worker = unit->home;
      for (const std::size_t index : unit->items) {
        const Unit step = unit_of({index});
        if (!worker || !fits(*worker, step) || loads.end_with(*worker, step) > limit)
          worker = least_loaded(loads, step);
        if (worker) pin(backlog, loads, step, *worker);
        wrapped.insert(first_of(step));
      }
    }
    Schedule schedule = plan_by_rank(graph_, situation_, std::move(backlog));
    for (std::vector<SubtaskId>& lane : schedule.lanes)
      std::ranges::stable_partition(lane, [&wrapped](SubtaskId subtask) { return wrapped.contains(subtask); });
    schedule.length = length;  // The list planner fills no gaps, but workers do.
    return schedule;
  }

  /// Links each subtask to its lead. A chain is a strip if a rule comes again in it, or it is long. One that has
  /// several owners is brought together again, though not after a loss.
  void form_units(std::size_t horizon) {
    backlog_ = backlog_of(graph_, situation_, horizon);
    units_.clear();
    std::vector<std::vector<std::size_t>> chains;
    std::unordered_map<SubtaskId, std::size_t> chain_ending_in;
    for (std::size_t index = 0; index < backlog_.items.size(); ++index) {
      const SubtaskId subtask = backlog_.items[index].subtask;
      const std::optional<SubtaskId> lead = lead_of(graph_, subtask);
      const bool follows =
          lead && chain_ending_in.contains(*lead) &&
          (!after_a_loss_ || !situation_.is_settled(subtask) || situation_.owner(subtask) == situation_.owner(*lead));
      const std::size_t chain = follows ? chain_ending_in.extract(*lead).mapped() : chains.size();
      if (!follows) chains.emplace_back();
      chains[chain].push_back(index);
      chain_ending_in[subtask] = chain;
    }
    for (std::vector<std::size_t>& chain : chains) {
      std::set<RuleId> rules;
      for (const std::size_t index : chain) rules.insert(graph_[backlog_.items[index].subtask].rule);
      if (rules.size() < chain.size() || chain.size() > stages_max) {
        add_unit(std::move(chain));
      } else {
        for (const std::size_t index : chain) add_unit({index});
      }
    }
    std::ranges::stable_sort(units_, std::greater{}, &Unit::core_seconds);
  }

  Unit unit_of(std::vector<std::size_t> items) const {
    Unit unit{std::move(items)};
    std::optional<SubtaskId> before;
    for (const std::size_t index : unit.items) {
      const SubtaskId subtask = backlog_.items[index].subtask;
      unit.seconds += to_seconds(situation_.work[subtask]);
      unit.core_seconds += to_seconds(situation_.work[subtask]) * graph_.needs(subtask).cores;
      if (before) {
        graph_.for_each_parent(
            subtask, [&](SubtaskId parent) { unit.is_coupled |= parent != before && situation_.work[parent] > 0s; });
      }
      before = subtask;
    }
    return unit;
  }

  void add_unit(std::vector<std::size_t> items) {
    Unit& unit = units_.emplace_back(unit_of(std::move(items)));
    if (backlog_.has_uneven_links) count_traffic(unit);
    const SubtaskId first = first_of(unit);
    unit.is_settled = situation_.is_settled(first);
    if (unit.is_settled) unit.home = main_owner_of(unit);
    if (!unit.home && unit.is_strip() && !(unit.is_settled && after_a_loss_)) unit.home = place_of_state(first);
  }

  /// Who has most of it, if anybody does.
  std::optional<WorkerId> main_owner_of(const Unit& unit) const {
    std::map<WorkerId, std::size_t> counts;
    for (const std::size_t index : unit.items) {
      const std::optional<WorkerId> owner = situation_.owner(backlog_.items[index].subtask);
      if (owner && 2 * ++counts[*owner] > unit.items.size()) return owner;
    }
    return std::nullopt;
  }

  void count_traffic(Unit& unit) const {
    std::optional<SubtaskId> before;
    for (const std::size_t index : unit.items) {
      const Backlog::Item& item = backlog_.items[index];
      for (const FileId input : graph_[item.subtask].inputs) {
        const std::optional<SubtaskId>& maker = graph_.task().files[input].maker;
        if (!before) unit.first_inputs.push_back(situation_.file(input));
        if (before && maker && maker != before) unit.traffic += situation_.file(input).bytes;
      }
      before = item.subtask;
    }
    unit.traffic += backlog_.items[unit.items.back()].export_bytes;
  }

  std::optional<WorkerId> place_of_state(SubtaskId subtask) const {
    const std::optional<SubtaskId> lead = lead_of(graph_, subtask);
    if (!lead) return std::nullopt;
    const auto run = std::ranges::find(situation_.running, *lead, &Situation::Running::subtask);
    if (run != situation_.running.end()) return run->worker;
    std::optional<WorkerId> holder;
    std::uint64_t largest = 0;
    for (const FileId input : graph_[subtask].inputs) {
      if (graph_.task().files[input].maker != lead) continue;
      const Situation::FileFacts facts = situation_.file(input);
      if (facts.holders.empty() || facts.bytes < largest) continue;
      largest = facts.bytes;
      holder = facts.holders.front();
    }
    return holder;
  }

  /// Pins to each worker as much of its own as it can end within the limit. Returns the rest.
  std::vector<const Unit*> keep_at_home(Backlog& backlog, Loads& loads, double limit) const {
    std::size_t moves_left = after_a_loss_ ? 0 : std::numeric_limits<std::size_t>::max();
    for (const Unit& unit : units_) {
      if (after_a_loss_ && !unit.home) moves_left += unit.items.size();
    }
    std::vector<const Unit*> loose;
    for (const Unit& unit : units_) {
      const bool can_stay = unit.home && fits(*unit.home, unit);
      const bool must_stay = unit.is_settled && unit.items.size() > moves_left;
      if (can_stay && (must_stay || loads.end_with(*unit.home, unit) <= limit)) {
        pin(backlog, loads, unit, *unit.home);
        continue;
      }
      if (can_stay && unit.is_settled) moves_left -= unit.items.size();
      loose.push_back(&unit);
    }
    return loose;
  }

  /// Of giving each unit, the largest first, to the worker that would be done soonest.
  double even_length() const {
    Loads loads(graph_, situation_);
    double length = 0;
    for (const Unit& unit : units_) {
      const std::optional<WorkerId> worker = least_loaded(loads, unit);
      if (!worker) continue;
      length = std::max(length, loads.end_with(*worker, unit));
      loads.add(*worker, unit.core_seconds);
    }
    return length;
  }

  double finest_length() const {
    double core_seconds = 0;
    for (const Unit& unit : units_) core_seconds += unit.core_seconds;
    const Loads loads(graph_, situation_);
    const std::optional<WorkerId> best = least_loaded(loads, units_.front());
    return std::max(loads.mean_end_with(core_seconds), best ? loads.end_with(*best, units_.front()) : 0);
  }

  std::optional<WorkerId> least_loaded(const Loads& loads, const Unit& unit) const {
    std::optional<std::pair<double, WorkerId>> best;
    std::vector<WorkerId> favoured;
    for (const Situation::FileFacts& input : unit.first_inputs) {
      if (!input.holders.empty()) favoured.push_back(input.holders.front());
    }
    // A strip is long, so all of it is tried only on a worker that would be the best so far.
    const auto may_fit = [&](WorkerId worker) { return situation_.fits(worker, first_of(unit)); };
    loads.shortlist().for_each(favoured, may_fit, [&](WorkerId worker) {
      const std::pair option(loads.end_with(worker, unit), worker);
      if ((!best || option < *best) && fits(worker, unit)) best = option;
    });
    return best ? std::optional(best->second) : std::nullopt;
  }

  bool fits(WorkerId worker, const Unit& unit) const {
    return std::ranges::all_of(
        unit.items, [&](std::size_t index) { return situation_.fits(worker, backlog_.items[index].subtask); });
  }

  static void pin(Backlog& backlog, Loads& loads, const Unit& unit, WorkerId worker) {
    for (const std::size_t index : unit.items) backlog.items[index].pin = worker;
    loads.add(worker, unit.core_seconds);
  }

  SubtaskId first_of(const Unit& unit) const { return backlog_.items[unit.items.front()].subtask; }

  const Graph& graph_;
  const Situation& situation_;
  bool after_a_loss_;
  Backlog backlog_;
  std::vector<Unit> units_;  // The largest first.
};

}  // namespace

Schedule replan(const Graph& graph, const Situation& situation, bool after_a_loss) {
  return Replanner(graph, situation, after_a_loss).plan();
}

}  // namespace artel
