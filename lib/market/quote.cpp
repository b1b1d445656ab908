#include "lib/market/quote.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "lib/market/terms.hpp"
#include "lib/plan/planners/planners.hpp"

namespace artel::market {
namespace {

/// Some 30 ms, or 5,000 subtasks.
constexpr std::uint64_t planning_steps_max = 10'000'000;
constexpr std::size_t planned_pairs_max = 500'000;
/// Only near a task's end does it matter much who takes which subtask.
constexpr std::size_t slots_kept_max = 256;
/// Beyond any deadline, and far from overflowing.
constexpr Duration never = std::chrono::years(1000);

/// One machine's cores, as a quote fills them.
class CoreSchedule {
 public:
  explicit CoreSchedule(const Machine& machine) : machine_(&machine) {
    for (const Duration free : machine.free_in)
      cores_.emplace_back(std::clamp<Duration>(free, 0s, never), cores_.size());
    std::ranges::sort(cores_);
  }

  /// Zero if it does not fit. What needs half of the memory takes half of the cores out of play.
  std::uint32_t cores_for(const Resources& needs) const {
    const std::uint32_t slots = slots_for(needs, machine_->offer.resources);
    const auto cores = static_cast<std::uint32_t>(cores_.size());
    if (slots == 0 || cores != machine_->offer.resources.cores) return 0;
    return slots == cores / needs.cores ? needs.cores : cores / slots;
  }

  Duration time_for(Duration work) const {
    return from_seconds(std::clamp(to_seconds(work) / std::max(machine_->offer.speed, 1e-9), 1e-6, to_seconds(never)));
  }
  Duration start_for(std::uint32_t cores, Duration ready) const { return std::max(cores_[cores - 1].first, ready); }

  /// Takes the cores that have waited least, which leaves the others free for later tasks.
  void take(std::uint32_t cores, Duration start, Duration end) {
    const auto last = std::ranges::upper_bound(cores_, start, {}, &Core::first);
    const auto beyond = std::ranges::upper_bound(cores_, end, {}, &Core::first);
    std::for_each(last - cores, last, [end](Core& core) { core.first = end; });
    std::rotate(last - cores, last, beyond);
  }

  Allotment allotment() const {
    Allotment allotment{machine_->instance, std::vector<Duration>(cores_.size())};
    for (const auto& [free, core] : cores_) allotment.cores[core] = free - std::min(free, machine_->free_in[core]);
    return allotment;
  }

 private:
  using Core = std::pair<Duration, std::size_t>;  // When it is free, and its place in the machine's list.
  const Machine* machine_;
  std::vector<Core> cores_;
};

class Quoter {
 public:
  Quoter(const Graph& graph, std::span<const Machine> machines)
      : graph_(graph), machines_(machines), schedules_(machines.begin(), machines.end()) {
    for (const Rule& rule : graph.task().rules) needs_.push_back(rule.needs);
  }

  Quote make(const std::vector<std::string>& rentable) {
    rent(rentable);
    if (is_hindered()) return quote_;
    const std::vector<std::vector<SubtaskId>> levels = list_levels();
    if (levels.size() < 2 || !place_by_plan())
      std::ranges::for_each(levels, std::bind_front(&Quoter::place_by_max_min, this));

    for (const CoreSchedule& schedule : schedules_) {
      if (Allotment allotment = schedule.allotment();
          std::ranges::any_of(allotment.cores, [](Duration time) { return time > 0s; }))
        quote_.booking.stints.push_back(std::move(allotment));
    }
    std::vector<Slot>& slots = quote_.booking.slots;
    std::ranges::stable_sort(slots, std::greater{}, &Slot::end);
    slots.resize(std::min(slots.size(), slots_kept_max));
    slots.shrink_to_fit();
    for (const auto& [machine, uploaded] : uploaded_at_) quote_.bid.takes = std::max(quote_.bid.takes, uploaded);
    quote_.bid.price = round_amount(cost_);
    return quote_;
  }

 private:
  void rent(const std::vector<std::string>& rentable) {
    std::set<std::string> lacking;
    for (const RuleId rule : rules_) lacking.insert(needs_[rule].tags.begin(), needs_[rule].tags.end());
    for (const Machine& machine : machines_) {
      for (const std::string& tag : machine.offer.resources.tags) lacking.erase(tag);
    }
    std::ranges::copy_if(lacking, std::back_inserter(quote_.booking.rented),
                         [&](const std::string& tag) { return std::ranges::count(rentable, tag) > 0; });
    for (Resources& needs : needs_) waive(quote_.booking.rented, needs);
  }

  bool is_hindered() {
    Bid& bid = quote_.bid;
    for (const RuleId rule : rules_) {
      if (std::ranges::any_of(schedules_,
                              [&](const CoreSchedule& schedule) { return schedule.cores_for(needs_[rule]) > 0; }))
        continue;
      const bool is_busy = std::ranges::any_of(machines_, [&](const Machine& machine) {
        Resources whole = machine.offer.resources;
        whole.cores = machine.cores;
        return satisfies(whole, needs_[rule]);
      });
      bid.for_now = is_busy || machines_.empty();
      bid.hindrance = is_busy
                          ? "is busy with tasks that have no budget"
                          : "has no agent" + (machines_.empty() ? "" : " that fits " + graph_.task().rules[rule].name);
      if (!bid.for_now) break;
    }
    return !bid.hindrance.empty();
  }

  /// The commands of one level do not wait on each other.
  std::vector<std::vector<SubtaskId>> list_levels() const {
    std::vector<std::vector<SubtaskId>> levels;
    Table<SubtaskId, std::size_t> depth(graph_.size());
    for (const SubtaskId subtask : graph_.subtasks()) {
      std::size_t& own = depth[subtask];
      graph_.for_each_parent(subtask, [&](SubtaskId parent) { own = std::max(own, depth[parent]); });
      if (!graph_.is_command(subtask)) continue;
      levels.resize(std::max(levels.size(), ++own));
      levels[own - 1].push_back(subtask);
    }
    return levels;
  }

  void place_by_max_min(const std::vector<SubtaskId>& level) {
    const Duration ready = quote_.bid.takes;
    std::map<std::pair<Duration, RuleId>, std::vector<SubtaskId>> longest_first;
    for (const SubtaskId subtask : level) longest_first[{-work_of(subtask), graph_[subtask].rule}].push_back(subtask);

    for (const auto& [kind, alike] : longest_first) {
      const Resources& needs = needs_[kind.second];
      const Duration work = -kind.first;
      using Choice = std::tuple<Duration, Amount, std::size_t>;  // Of equal ends, the cheaper.
      std::priority_queue<Choice, std::vector<Choice>, std::greater<>> soonest;
      const auto consider = [&](std::size_t machine) {
        const CoreSchedule& schedule = schedules_[machine];
        if (const std::uint32_t cores = schedule.cores_for(needs); cores > 0)
          soonest.emplace(schedule.start_for(cores, ready) + schedule.time_for(work), machines_[machine].price,
                          machine);
      };
      for (std::size_t machine = 0; machine < schedules_.size(); ++machine) consider(machine);
      for (const SubtaskId subtask : alike) {
        const std::size_t machine = std::get<2>(soonest.top());
        soonest.pop();
        place(subtask, machine, ready, true);
        consider(machine);
      }
    }
  }

  /// False if the task is too large for that.
  bool place_by_plan() {
    if (graph_.size() * machines_.size() > planned_pairs_max) return false;
    std::vector<std::size_t> workers;
    Situation situation;
    for (std::size_t machine = 0; machine < machines_.size(); ++machine) {
      if (schedules_[machine].cores_for({}) == 0) continue;
      workers.push_back(machine);
      situation.workers.push_back(machines_[machine].offer);
    }
    for (const SubtaskId subtask : graph_.subtasks())
      situation.work.push_back(graph_.is_command(subtask) ? work_of(subtask) : 0s);
    situation.file = [this](FileId file) { return Situation::FileFacts{bytes_of(file)}; };
    situation.fits = [&](WorkerId worker, SubtaskId subtask) {
      return schedules_[workers[index_of(worker)]].cores_for(needs_[graph_[subtask].rule]) > 0;
    };

    planning::Remainder remainder = planning::remainder_of(graph_, situation);
    planning::Problem& problem = remainder.problem;
    if (planning::steps_for_first_plan(problem) > planning_steps_max) return false;
    for (const WorkerId worker : problem.workers.ids()) {
      std::ranges::transform(machines_[workers[index_of(worker)]].free_in,
                             problem.workers[worker].cores_free_at.begin(), to_seconds);
    }
    const planning::Plan plan = planning::make_plan(problem, {});
    std::multimap<double, planning::JobId> by_start;
    for (const planning::JobId job : problem.jobs.ids()) {
      if (!problem.jobs[job].is_junction) by_start.emplace(std::min(plan.slots[job].start, to_seconds(never)), job);
    }
    for (const auto& [start, job] : by_start)
      place(remainder.subtasks[job], workers[index_of(plan.slots[job].worker)], from_seconds(start), false);
    return true;
  }

  /// A plan has counted the inputs' transfers already.
  void place(SubtaskId subtask, std::size_t machine, Duration ready, bool fetches) {
    if (fetches) ready = std::max(ready, inputs_at(subtask, machine, ready));
    std::multiset<Duration>& siblings_end = limited_ends_[graph_[subtask].rule];
    const std::optional<std::uint32_t>& at_most = graph_.task().rule_of(subtask).at_most;
    if (at_most && siblings_end.size() == *at_most)
      ready = std::max(ready, siblings_end.extract(siblings_end.begin()).value());
    CoreSchedule& schedule = schedules_[machine];
    const Resources& needs = needs_[graph_[subtask].rule];
    const std::uint32_t cores = schedule.cores_for(needs);
    const Duration start = schedule.start_for(cores, ready);
    const Duration time = schedule.time_for(work_of(subtask));
    const Duration end = std::min(start + time, never);
    schedule.take(cores, start, end);
    quote_.booking.slots.push_back({subtask, machines_[machine].instance, start, end});
    quote_.bid.takes = std::max(quote_.bid.takes, end);
    if (at_most) siblings_end.insert(end);
    for (const FileId output : graph_[subtask].outputs) {
      if (bytes_of(output) == 0) continue;
      holdings_.emplace(machine, output);
      if (graph_.is_result(output))
        uploaded_at_[machine] = std::min(std::max(uploaded_at_[machine], end) + crossing(output, machine), never);
    }
    cost_ += static_cast<long double>(time.count()) * needs.cores * machines_[machine].price / Duration::period::den;
  }

  /// A machine fetches what it lacks one file after another.
  Duration inputs_at(SubtaskId subtask, std::size_t machine, Duration made) {
    Duration& fetched = fetched_at_[machine];
    const auto fetch_inputs_of = [&](SubtaskId reader) {
      for (const FileId input : graph_[reader].inputs) {
        if (bytes_of(input) > 0 && holdings_.emplace(machine, input).second)
          fetched = std::min(std::max(fetched, made) + crossing(input, machine), never);
      }
    };
    fetch_inputs_of(subtask);
    for (const SubtaskId parent : graph_[subtask].after) {
      if (graph_.is_junction(parent) && junctions_fetched_.emplace(machine, parent).second) fetch_inputs_of(parent);
    }
    return fetched;
  }

  std::uint64_t bytes_of(FileId id) const {
    const File& file = graph_.task().files[id];
    return file.shipped ? file.shipped->size : graph_.task().rule_of(*file.maker).output_bytes;
  }

  Duration crossing(FileId file, std::size_t machine) const {
    const double seconds = static_cast<double>(bytes_of(file)) / machines_[machine].offer.bytes_per_second;
    return from_seconds(std::clamp(seconds, 0.0, to_seconds(never)));
  }

  Duration work_of(SubtaskId subtask) const {
    return std::max<Duration>(*graph_.task().rule_of(subtask).estimate, 1us);
  }

  const Graph& graph_;
  std::span<const Machine> machines_;
  std::vector<CoreSchedule> schedules_;
  std::vector<RuleId> rules_ = rules_in_use(graph_.task());
  Table<RuleId, Resources> needs_;
  std::set<std::pair<std::size_t, FileId>> holdings_;
  std::set<std::pair<std::size_t, SubtaskId>> junctions_fetched_;
  std::map<std::size_t, Duration> fetched_at_;  // By machine, as is the next.
  std::map<std::size_t, Duration> uploaded_at_;
  std::map<RuleId, std::multiset<Duration>> limited_ends_;
  Quote quote_;
  long double cost_ = 0;
};

}  // namespace

Quote quote(const Graph& graph, std::span<const Machine> machines, const std::vector<std::string>& rentable) {
  if (std::string flaw = why_unquotable(graph.task()); !flaw.empty()) return {{.hindrance = "cannot quote: " + flaw}};
  return Quoter(graph, machines).make(rentable);
}

void enqueue(Machine& machine, const Allotment& allotment, Duration worked, std::uint32_t cores_held) {
  std::vector<Duration>& free_in = machine.free_in;
  if (free_in.empty() || allotment.cores.empty()) return;
  const Duration overrun = worked - std::ranges::max(allotment.cores);
  for (std::size_t core = 0; core < allotment.cores.size(); ++core) {
    const Duration left = overrun > 0s && core < cores_held ? overrun : allotment.cores[core] - worked;
    Duration& free = free_in[core % free_in.size()];
    free = std::min(free + std::clamp<Duration>(left, 0s, never), never);
  }
  std::ranges::sort(free_in);
}

void share_out(std::span<Machine> machines, const Allotment& allotment) {
  double seconds = 0;
  for (const Duration time : allotment.cores) seconds += to_seconds(std::clamp<Duration>(time, 0s, never));
  double cores = 0;
  for (const Machine& machine : machines) cores += static_cast<double>(machine.free_in.size());
  for (Machine& machine : machines) {
    for (Duration& free : machine.free_in)
      free = from_seconds(std::min(to_seconds(free) + (seconds / cores), to_seconds(never)));
  }
}

}  // namespace artel::market
