#pragma once

#include "sim/machine.hpp"
#include "sim/workload.hpp"

namespace artel::sim {

/// A user who repeats each request until the board has answered it.
class UserMachine : public Machine {
 public:
  UserMachine(World& world, Machine& board);

  TaskId submit(Workload workload);
  void cancel(TaskId task);

  void on_received(Received received) override;

 private:
  void post(TaskId task);

  Machine& board_;
};

}  // namespace artel::sim
