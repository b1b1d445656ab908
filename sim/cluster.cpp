#include "sim/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel::sim {
namespace {

constexpr Duration time_to_end = 30min;
/// Long enough for the slowest transfer to time out and the last delayed message to land.
constexpr Duration time_to_fall_quiet = 6s;
constexpr std::size_t steps_per_second_max = 1'000'000;

}  // namespace

Cluster::Cluster(std::uint64_t seed) : world(seed) { board.start(); }

AgentMachine& Cluster::add_agent(Resources resources) {
  return agents.emplace_back(world, fmt::format("agent-{}", agents.size() + 1), std::move(resources));
}

void Cluster::start_agents(std::size_t count, const Resources& resources) {
  for (std::size_t started = 0; started < count; ++started) add_agent(resources).start();
}

AgentMachine& Cluster::agent(std::string_view name) { return *std::ranges::find(agents, name, &Machine::name); }

bool Cluster::run_until(const std::function<bool()>& condition, Duration limit) {
  const Duration end = world.timeline.now() + limit;
  Duration checkpoint = world.timeline.now();
  for (std::size_t steps = 1; !condition(); ++steps) {
    if (!world.timeline.step(end)) return false;
    if (steps % steps_per_second_max != 0) continue;
    if (world.timeline.now() < std::exchange(checkpoint, world.timeline.now()) + 1s) {
      throw Violation("promise 1: the pool is caught in a storm of events");
    }
  }
  return true;
}

void Cluster::run_for(Duration duration) {
  run_until([] { return false; }, duration);
}

void Cluster::run_to_the_end() {
  const auto is_over = [](const auto& task) { return task.second.ending && task.second.acknowledged; };
  if (!run_until([&] { return std::ranges::all_of(world.ledgers, is_over); }, time_to_end)) {
    throw Violation("promise 1: a task does not end");
  }
  run_for(time_to_fall_quiet);
  world.checker.expect_silence();
  run_for(world.timing.heartbeat * (idle_beats_between_reports + 1));
  if (!std::ranges::all_of(agents, &AgentMachine::is_idle))
    throw Violation("promise 5: a run or transfer outlasts its task");
}

void Cluster::note_fault() {
  ++world.checker.faults.count;
  world.checker.faults.lone_crash.reset();
}

void Cluster::heal() {
  Weather& weather = world.network.weather;
  weather.loss = weather.duplication = weather.delay = 0;
  world.network.mend_all();
  world.network.filter = nullptr;
  board.disk.full = false;
  board.resume();
  board.start();
  for (AgentMachine& machine : agents) {
    machine.disk.full = false;
    machine.resume();
    machine.start();
  }
}

std::vector<TaskEvent> Cluster::events(TaskId task) { return Chronicle(ledger(task).graph).read(board.journals(task)); }

}  // namespace artel::sim
