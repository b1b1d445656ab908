#pragma once

#include <map>
#include <optional>
#include <vector>

#include "board/invitations/task_queue.hpp"

namespace artel {

/// Tells each agent that means to move cores to another task how many are still due, with what the others have said
/// counted in. Otherwise all would go by the same figures at once, and overshoot.
class CoreTransfers {
 public:
  CoreTransfers(const BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, TaskQueue& queue)
      : context_(context), directory_(directory), tasks_(tasks), queue_(queue) {}

  /// One with a new number takes the place of the agent's one before.
  std::optional<CoreTransfer> answer(const Presence& agent);
  void on_beat();

 private:
  struct Incoming {
    std::uint32_t cores = 0;
    std::vector<std::uint64_t> draining;  // The agents that keep cores for a wide subtask, first come first.
    TimePoint draining_since;
  };

  std::uint32_t still_due(const Presence& agent, const CoreTransfer& transfer) const;
  void withdraw(std::uint64_t instance);
  void count(const CoreTransfer& transfer, int sign);

  const BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  TaskQueue& queue_;
  std::map<std::uint64_t, CoreTransfer> granted_;
  std::map<TaskId, Incoming> incoming_;
};

}  // namespace artel
