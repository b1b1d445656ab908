#include "sim/world/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/soak/audit.hpp"

namespace artel::sim {
namespace {

constexpr Duration time_to_end = 30min;
/// Long enough for the slowest transfer to time out and the last delayed message to land.
constexpr Duration time_to_fall_quiet = 6s;
constexpr std::size_t steps_per_second_max = 1'000'000;

std::size_t subtasks_with_failures(const World& world) {
  std::size_t count = 0;
  for (const auto& [task, ledger] : world.ledgers) {
    for (const SubtaskId subtask : ledger.runs.ids()) count += ledger.count(subtask, RunOutcome::failed) > 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

Cluster::Cluster(std::uint64_t seed, std::size_t board_count, Duration keep, std::size_t part_bytes,
                 std::size_t history_bytes)
    : world(seed) {
  world.history_bytes = history_bytes;
  world.part_bytes = part_bytes;
  world.keep = keep;
  while (boards.size() < board_count) boards.emplace_back(world, fmt::format("board-{}", boards.size() + 1));
  for (BoardMachine& machine : boards) machine.start();
}

AgentMachine& Cluster::add_agent(Resources resources) {
  return agents.emplace_back(world, fmt::format("agent-{}", agents.size() + 1), std::move(resources));
}

void Cluster::start_agents(std::size_t count, const Resources& resources) {
  for (std::size_t started = 0; started < count; ++started) add_agent(resources).start();
}

AgentMachine& Cluster::agent(std::string_view name) { return *std::ranges::find(agents, name, &Machine::name); }

bool Cluster::run_until(const std::function<bool()>& condition, Duration limit) {
  const Duration end = world.events.now() + limit;
  Duration checkpoint = world.events.now();
  for (std::size_t steps = 1; !condition(); ++steps) {
    if (!world.events.step(end)) return false;
    if (steps % steps_per_second_max != 0) continue;
    const Duration taken = world.events.now() - std::exchange(checkpoint, world.events.now());
    require(taken >= 1s, 1, "the pool is caught in a storm of events");
  }
  return true;
}

void Cluster::run_for(Duration duration) {
  run_until([] { return false; }, duration);
}

void Cluster::run_to_the_end() {
  const auto all_are_over = [this] {
    return std::ranges::all_of(world.ledgers, [this](const auto& task) { return is_over(task.first); });
  };
  // Each subtask that fails may wait long for another agent, and they may do so one after another.
  for (std::size_t failing = 0; !run_until(all_are_over, time_to_end);) {
    const std::size_t before = std::exchange(failing, subtasks_with_failures(world));
    require(failing > before, 1, "a task does not end");
  }
  run_for(time_to_fall_quiet);
  world.checker.expect_silence();
  run_for(world.timing.heartbeat * (idle_beats_between_reports + 1));
  require(std::ranges::all_of(agents, &AgentMachine::is_idle), 5, "a run, warm process or transfer outlasts its task");
  for (const auto& [task, ledger] : world.ledgers) check_kept_files(task);
  audit_accounts(world.ledgers, boards);
}

bool Cluster::is_over(TaskId task) const {
  return ledger(task).ending && ledger(task).acknowledged && std::ranges::all_of(boards, [task](const auto& machine) {
           return machine.is_destroyed() || machine.has_ended(task);
         });
}

void Cluster::check_kept_files(TaskId task) const {
  // A board may have been copying the files just as another deleted them.
  const bool expiring =
      std::ranges::any_of(boards, [task](const auto& machine) { return machine.has_forgotten(task); });
  if (expiring || world.checker.faults.damaged_board) return;
  for (const BoardMachine& machine : boards) {
    if (machine.is_destroyed()) continue;
    require(std::ranges::includes(machine.disk.files, BoardMachine::files_of(*machine.record(task))), 2,
            "{} lacks a file of a task that it keeps", machine.name);
  }
}

void Cluster::note_fault() {
  ++world.checker.faults.count;
  world.checker.faults.lone_crash.reset();
}

void Cluster::heal() {
  NetworkFaults& faults = world.network.faults;
  faults.loss = faults.duplication = faults.delay = 0;
  world.network.mend_all();
  world.network.filter = nullptr;
  for (BoardMachine& machine : boards) {
    machine.disk.full = false;
    machine.resume();
    machine.start();
  }
  for (AgentMachine& machine : agents) {
    machine.disk.full = false;
    machine.resume();
    machine.start();
  }
}

std::vector<TaskEvent> Cluster::events(TaskId task) {
  BoardMachine& witness = *std::ranges::find(boards, false, &BoardMachine::is_destroyed);
  return ledger(task).event_log().read(witness.journals(task));
}

}  // namespace artel::sim
