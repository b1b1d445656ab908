#include "sim/study/play.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "sim/study/scheduler.hpp"

namespace artel::sim {
namespace {

/// A pool that has computed and moved nothing for so long is stuck: no node fits, or none is left.
constexpr std::uint32_t still_beats_max = 600;

Duration longest_play(const Scenario& scenario) {
  const auto machines = static_cast<double>(scenario.nodes.size() + scenario.boards.size());
  return from_seconds(std::min(to_seconds(scenario.timing.heartbeat) * scenario_beats_max / machines, 1e10));
}

/// Puts a scheduler through a scenario, and notes what happens.
class Performance {
 public:
  Performance(const Scenario& scenario, Scheduler& scheduler)
      : scenario_(scenario),
        scheduler_(scheduler),
        world_(scheduler.world()),
        online_since_(scenario.nodes.size()),
        outages_(scenario.nodes.size() + scenario.boards.size(), 1) {
    record_.done_at.resize(scenario.arrivals.size());
    world_.network.faults = {.latency = scenario.latency, .jitter = scenario.latency / 4};
    world_.links.observe = [this](const Machine& from, const Machine& to, Duration since, double bytes) {
      record_.file_bytes += bytes;
      for (const Machine* end : {&from, &to}) {
        const auto node = node_numbers_.find(end);
        if (node != node_numbers_.end()) record_.transfers.push_back({node->second, since, world_.events.now()});
      }
    };
  }

  Record perform() {
    set_up_machines();
    // The pool is up before the scenario's clock starts.
    const Duration origin = (2 * scenario_.timing.heartbeat) + (4 * scenario_.latency);
    for (const Change& change : scenario_.changes)
      world_.events.after(origin + change.at, [this, &change] { apply(change); });
    for (const Arrival& arrival : scenario_.arrivals) {
      world_.events.after(origin + arrival.at, [this, &arrival] {
        scheduler_.submit(arrival.workload);
        open_.push_back(submitted_++);
      });
    }
    run_to_the_end(origin);

    for (std::size_t node = 0; node < online_since_.size(); ++node) go_offline(node);
    scheduler_.report(record_);
    record_.length = world_.events.now() - origin;
    for (auto* spells : {&record_.online, &record_.useful, &record_.lost, &record_.transfers}) {
      for (Record::Spell& spell : *spells) spell = {spell.node, spell.from - origin, spell.until - origin, spell.cores};
    }
    for (std::size_t task = 0; task < submitted_; ++task) {
      if (const auto done = scheduler_.done_at(task)) record_.done_at[task] = *done - origin;
    }
    return std::move(record_);
  }

 private:
  void set_up_machines() {
    const std::size_t nodes = scenario_.nodes.size();
    for (std::size_t number = 0; number < nodes + scenario_.boards.size(); ++number) {
      const Host& host = number < nodes ? scenario_.nodes[number] : scenario_.boards[number - nodes];
      Machine& machine = scheduler_.machine(number);
      machine.speed = host.speed;
      machine.bytes_per_second = host.bytes_per_second;
      if (number < nodes) node_numbers_[&machine] = number;
      if (number < nodes) record_.speeds.push_back({number, 0s, host.speed});
      // Real agents' heartbeats are not in step.
      const Duration delay(number < nodes ? 1 + world_.random.below(scenario_.timing.heartbeat.count()) : 0);
      world_.events.after(delay, [this, number] { apply({.machine = number, .kind = Change::Kind::recover}); });
    }
  }

  void apply(const Change& change) {
    Machine& machine = scheduler_.machine(change.machine);
    const bool is_node = change.machine < scenario_.nodes.size();
    switch (change.kind) {
      case Change::Kind::fail:
        if (outages_[change.machine]++ > 0) return;
        if (is_node) go_offline(change.machine);
        return scheduler_.fail(change.machine);
      case Change::Kind::recover:
        if (--outages_[change.machine] > 0) return;
        if (is_node) online_since_[change.machine] = world_.events.now();
        return scheduler_.start(change.machine);
      case Change::Kind::speed:
        machine.change_speed(change.value);
        record_.speeds.push_back({change.machine, change.at, change.value});
        return scheduler_.on_changed();
      case Change::Kind::link:
        machine.bytes_per_second = change.value;
        world_.links.reshare(machine);
        return scheduler_.on_changed();
    }
  }

  void go_offline(std::size_t node) {
    if (const std::optional<Duration> since = std::exchange(online_since_[node], std::nullopt))
      record_.online.push_back({node, *since, world_.events.now(), scenario_.nodes[node].resources.cores});
  }

  void run_to_the_end(Duration origin) {
    const Duration last_change = scenario_.changes.empty() ? 0s : scenario_.changes.back().at;
    const Duration last_cue = origin + std::max(scenario_.arrivals.back().at, last_change);
    const Duration measured_until = origin + scenario_.measure_until.value_or(0s);
    for (std::uint32_t still_beats = 0; still_beats < still_beats_max;) {
      const Duration next_beat = world_.events.now() + scenario_.timing.heartbeat;
      while (world_.events.step(next_beat)) {
      }
      std::erase_if(open_, [this](std::size_t task) { return scheduler_.has_ended(task); });
      if (next_beat >= measured_until && open_.empty() && submitted_ == scenario_.arrivals.size()) return;
      if (next_beat > longest_play(scenario_)) return;
      still_beats = next_beat < std::max(last_cue, measured_until) || is_busy() ? 0 : still_beats + 1;
    }
  }

  bool is_busy() const {
    return !world_.links.are_idle() ||
           std::ranges::any_of(node_numbers_, [](const auto& node) { return node.first->is_computing(); });
  }

  const Scenario& scenario_;
  Scheduler& scheduler_;
  World& world_;
  Record record_;
  std::map<const Machine*, std::size_t> node_numbers_;
  std::vector<std::optional<Duration>> online_since_;
  std::vector<std::size_t> outages_;  // By machine. They may overlap.
  std::size_t submitted_ = 0;
  std::vector<std::size_t> open_;
};

/// No scheduler could be through sooner, if no speed changed.
double least_seconds(const Scenario& scenario) {
  double power = 0;
  double top_speed = 0;
  for (const Host& node : scenario.nodes) {
    power += node.speed * node.resources.cores;
    top_speed = std::max(top_speed, node.speed);
  }
  double work = 0;
  double seconds = to_seconds(scenario.measure_until.value_or(0s));
  for (const Arrival& arrival : scenario.arrivals) {
    for (const Behaviour& behaviour : arrival.workload.behaviours) {
      work += to_seconds(behaviour.work);
      seconds = std::max(seconds, to_seconds(arrival.at) + (to_seconds(behaviour.work) / top_speed));
    }
  }
  return std::max(seconds, work / power);
}

}  // namespace

void check_size(const Scenario& scenario, std::string_view scheduler) {
  if (scheduler != "artel" && scenario.nodes.size() > baseline_nodes_max)
    throw InputError(fmt::format("the baselines take at most {} nodes; simulate artel alone", baseline_nodes_max));
  if (least_seconds(scenario) > to_seconds(longest_play(scenario))) {
    throw InputError(
        fmt::format("a pool of this size is simulated for at most {}; shorten the scenario, or give it a "
                    "longer 'heartbeat'",
                    format_duration(longest_play(scenario))));
  }
}

Record play(const Scenario& scenario, std::string_view scheduler, std::uint64_t seed) {
  const auto make = scheduler == "artel" ? make_artel : (scheduler == "classic" ? make_classic : make_modern);
  const std::unique_ptr<Scheduler> made = make(scenario, seed);
  return Performance(scenario, *made).perform();
}

}  // namespace artel::sim
