#include "lib/plan/replan.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "lib/plan/strips.hpp"

namespace artel {
namespace {

/// The times that a plan rests on are rough, and a member that runs dry asks for work anyway.
constexpr double owner_loyalty = 1.1;
constexpr double share_tolerance = 1.02;
/// Of a pipeline, whose stages may well run on different workers.
constexpr std::size_t stages_max = 8;

/// What moves as one: a strip, or a single subtask.
struct Unit {
  std::vector<std::size_t> items;
  std::optional<WorkerId> home;
  bool is_settled = false;
  double seconds = 0;  // At speed 1.
  double core_seconds = 0;

  bool is_strip() const { return items.size() > 1; }
};

/// Each worker's work in all, with no regard to its order.
class Loads {
 public:
  Loads(const Graph& graph, const Situation& situation) : workers_(situation.workers), core_seconds_(workers_.size()) {
    for (const Situation::Running& run : situation.running)
      core_seconds_[run.worker] +=
          to_seconds(run.remaining) * workers_[run.worker].speed * graph.needs(run.subtask).cores;
  }

  double end_with(WorkerId worker, const Unit& unit) const {
    const Offer& offer = workers_[worker];
    return std::max(unit.seconds / offer.speed, (core_seconds_[worker] + unit.core_seconds) / offer.power());
  }
  void add(WorkerId worker, const Unit& unit) { core_seconds_[worker] += unit.core_seconds; }

 private:
  const Table<WorkerId, Offer>& workers_;
  Table<WorkerId, double> core_seconds_;
};

class Replanner {
 public:
  Replanner(const Graph& graph, const Situation& situation)
      : graph_(graph), situation_(situation), backlog_(backlog_of(graph, situation)) {
    form_units();
  }

  Schedule plan(bool after_a_loss) const {
    if (!after_a_loss &&
        std::ranges::none_of(units_, [](const Unit& unit) { return unit.is_settled || unit.is_strip(); }))
      return plan_by_rank(graph_, situation_, backlog_);

    Backlog backlog = backlog_;
    Loads loads(graph_, situation_);
    std::vector<const Unit*> loose = keep_at_home(backlog, loads, after_a_loss);
    std::erase_if(loose, [](const Unit* unit) { return !unit->is_strip(); });
    Schedule schedule = plan_by_rank(graph_, situation_, backlog);

    if (!loose.empty()) {
      for (const Unit* strip : loose) {
        if (const auto worker = least_loaded(loads, *strip)) pin(backlog, loads, *strip, *worker);
      }
      Schedule whole = plan_by_rank(graph_, situation_, backlog);
      if (!is_clearly_shorter(schedule, whole, strip_loyalty)) schedule = std::move(whole);
    }
    if (after_a_loss) return schedule;
    Schedule afresh = plan_by_rank(graph_, situation_, backlog_);
    const double loyalty = std::ranges::any_of(units_, &Unit::is_strip) ? strip_loyalty : owner_loyalty;
    return is_clearly_shorter(afresh, schedule, loyalty) ? afresh : schedule;
  }

 private:
  static bool is_clearly_shorter(const Schedule& one, const Schedule& other, double factor) {
    return to_seconds(one.length) * factor < to_seconds(other.length);
  }

  /// Links each subtask to its lead, where both have one owner. A chain is a strip if a rule comes again in it, or it
  /// is long.
  void form_units() {
    std::vector<std::vector<std::size_t>> chains;
    std::unordered_map<SubtaskId, std::size_t> chain_ending_in;
    for (std::size_t index = 0; index < backlog_.items.size(); ++index) {
      const SubtaskId subtask = backlog_.items[index].subtask;
      const std::optional<SubtaskId> lead = lead_of(graph_, subtask);
      const bool follows = lead && chain_ending_in.contains(*lead) &&
                           (!situation_.is_settled(subtask) || situation_.owner(subtask) == situation_.owner(*lead));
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

  void add_unit(std::vector<std::size_t> items) {
    Unit& unit = units_.emplace_back(Unit{std::move(items)});
    for (const std::size_t index : unit.items) {
      const SubtaskId subtask = backlog_.items[index].subtask;
      unit.seconds += to_seconds(situation_.work[subtask]);
      unit.core_seconds += to_seconds(situation_.work[subtask]) * graph_.needs(subtask).cores;
    }
    const SubtaskId first = first_of(unit);
    unit.is_settled = situation_.is_settled(first);
    if (unit.is_settled) {
      unit.home = situation_.owner(first);
    } else if (unit.is_strip()) {
      unit.home = place_of_state(first);
    }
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

  /// Pins to each worker as much of its own as an even share-out would give it. Returns the rest.
  std::vector<const Unit*> keep_at_home(Backlog& backlog, Loads& loads, bool after_a_loss) const {
    const double limit = share_tolerance * even_length();
    std::size_t moves_left = after_a_loss ? 0 : std::numeric_limits<std::size_t>::max();
    for (const Unit& unit : units_) {
      if (after_a_loss && !situation_.owner(first_of(unit))) moves_left += unit.items.size();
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
      loads.add(*worker, unit);
    }
    return length;
  }

  std::optional<WorkerId> least_loaded(const Loads& loads, const Unit& unit) const {
    std::uint64_t export_bytes = 0;  // All but the last step's leave as they are made.
    for (const std::size_t index : unit.items) export_bytes += backlog_.items[index].export_bytes;
    std::optional<std::pair<double, WorkerId>> best;
    for (const WorkerId worker : situation_.workers.ids()) {
      const double end = loads.end_with(worker, unit) +
                         (static_cast<double>(export_bytes) / situation_.workers[worker].bytes_per_second);
      if ((!best || end < best->first) && fits(worker, unit)) best = {end, worker};
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  bool fits(WorkerId worker, const Unit& unit) const {
    return std::ranges::all_of(
        unit.items, [&](std::size_t index) { return situation_.fits(worker, backlog_.items[index].subtask); });
  }

  static void pin(Backlog& backlog, Loads& loads, const Unit& unit, WorkerId worker) {
    for (const std::size_t index : unit.items) backlog.items[index].pin = worker;
    loads.add(worker, unit);
  }

  SubtaskId first_of(const Unit& unit) const { return backlog_.items[unit.items.front()].subtask; }

  const Graph& graph_;
  const Situation& situation_;
  Backlog backlog_;
  std::vector<Unit> units_;  // The largest first.
};

}  // namespace

Schedule replan(const Graph& graph, const Situation& situation, bool after_a_loss) {
  return Replanner(graph, situation).plan(after_a_loss);
}

}  // namespace artel
