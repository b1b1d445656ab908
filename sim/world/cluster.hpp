#pragma once

#include <deque>
#include <functional>

#include "sim/world/agent_machine.hpp"
#include "sim/world/board_machine.hpp"
#include "sim/world/user_machine.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {

/// A pool of the real agents and boards, on a virtual clock and network. It has no scheduler of its own, and checks the
/// promises as it runs: whatever advances time may throw Violation.
class Cluster {
 public:
  /// The boards are named board, board-2, ... and are started.
  explicit Cluster(std::uint64_t seed = 1, std::size_t board_count = 1, Duration keep = keep_default,
                   std::size_t part_bytes = part_bytes_default, std::size_t history_bytes = history_bytes_default);

  /// Named agent-1, agent-2, ... It is not yet started.
  AgentMachine& add_agent(Resources resources = {});
  void start_agents(std::size_t count, const Resources& resources = {});
  AgentMachine& agent(std::string_view name);

  /// False if the time ran out first.
  bool run_until(const std::function<bool()>& condition, Duration limit);
  void run_for(Duration duration);
  /// Requires every task to end on every board that is left, and then the pool to fall quiet.
  void run_to_the_end();

  /// Tells the checker that from now on a subtask may run twice.
  void note_fault();
  /// Ends every fault, and starts every machine that is down.
  void heal();

  const Ledger& ledger(TaskId task) const { return world.ledgers.at(task); }
  /// What the user would see now, on the first board that is left.
  std::vector<TaskEvent> events(TaskId task);

  World world;
  std::deque<BoardMachine> boards;
  BoardMachine& board = boards.emplace_back(world, "board");  // The first.
  UserMachine user{world, boards};
  std::deque<AgentMachine> agents;

 private:
  bool is_over(TaskId task) const;
  void check_kept_files(TaskId task) const;
};

}  // namespace artel::sim
