#pragma once

#include <deque>
#include <map>

#include "sim/world/board_machine.hpp"
#include "sim/world/workload.hpp"

namespace artel::sim {

/// A user who repeats each request at one board after another, until one has answered it.
class UserMachine : public Machine {
 public:
  UserMachine(World& world, std::deque<BoardMachine>& boards);

  TaskId submit(Workload workload);
  void cancel(TaskId task) { cancel(task, 0); }

  void on_received(Received received) override;

 private:
  void cancel(TaskId task, std::size_t attempt);
  void post(TaskId task, std::size_t attempt);
  void add(TaskId task);
  void post_to(Machine& board, TaskId task, std::uint32_t home);

  /// A posting on its way to one board.
  struct Upload {
    std::uint32_t home = 0;
    ListCursor cursor;
  };

  std::deque<BoardMachine>& boards_;
  std::map<std::pair<TaskId, Address>, Upload> uploads_;
  std::map<TaskId, std::vector<Encoded<Batch>>> batches_sent_;
};

}  // namespace artel::sim
