#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "sim/world/cluster.hpp"

namespace artel::sim {

/// A simulated pool with one task, and the words in which to tell what happens to it.
struct Story : Cluster {
  explicit Story(std::size_t agent_count, const Resources& resources = {}, std::size_t board_count = 1,
                 Duration keep = keep_default)
      : Cluster(1, board_count, keep) {
    start_agents(agent_count, resources);
  }

  void submit(Workload workload) { task = user.submit(std::move(workload)); }

  const std::vector<RunRecord>& runs(std::size_t subtask) const {
    return ledger(task).runs[static_cast<SubtaskId>(subtask)];
  }
  std::size_t sum_over_runs(const std::function<bool(const RunRecord&)>& counts) const {
    std::size_t sum = 0;
    for (const auto& records : ledger(task).runs)
      sum += static_cast<std::size_t>(std::ranges::count_if(records, counts));
    return sum;
  }
  std::size_t runs() const {
    return sum_over_runs([](const RunRecord&) { return true; });
  }
  std::size_t runs_on(const Machine& machine) const {
    return sum_over_runs([&](const RunRecord& run) { return run.agent == machine.name; });
  }

  std::size_t running_in(TaskId id) const {
    std::size_t running = 0;
    for (const auto& records : ledger(id).runs) running += std::ranges::count_if(records, &RunRecord::going);
    return running;
  }

  /// Returns the agent on which it does.
  AgentMachine& wait_for_start(std::size_t subtask, std::size_t attempt = 1) {
    REQUIRE(run_until([&] { return runs(subtask).size() >= attempt; }, 5min));
    return agent(runs(subtask)[attempt - 1].agent);
  }

  bool ends_within(Duration limit) {
    return run_until([&] { return ledger(task).ending.has_value(); }, limit);
  }

  std::vector<TaskEvent> events(std::string_view kind) {
    std::vector<TaskEvent> all = Cluster::events(task);
    std::erase_if(all, [kind](const TaskEvent& event) { return event.event != kind; });
    return all;
  }
  std::size_t count(std::string_view kind, std::string_view in_reason = "") {
    return static_cast<std::size_t>(std::ranges::count_if(
        events(kind), [&](const TaskEvent& event) { return event.reason.find(in_reason) != std::string::npos; }));
  }

  void kill(Machine& machine) {
    note_fault();
    machine.crash(false);
  }

  /// From the boards too.
  void isolate(const Machine& machine) {
    note_fault();
    const auto part = [&](const Machine& other) {
      world.network.cut(machine, other);
      world.network.cut(other, machine);
    };
    std::ranges::for_each(agents, part);
    std::ranges::for_each(boards, part);
  }

  const Ending& finish(TaskStatus expected = TaskStatus::done) {
    run_to_the_end();
    CHECK(to_string(ledger(task).ending->state) == to_string(expected));
    return *ledger(task).ending;
  }

  Duration now() const { return world.events.now(); }

  TaskId task{};
};

}  // namespace artel::sim
