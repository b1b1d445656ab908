#pragma once

#include "board/partial_lists.hpp"
#include "board/replication/siblings.hpp"
#include "board/task_table.hpp"

namespace artel {

/// Takes a task back from its members when no board has its record any more.
class Recovery {
 public:
  Recovery(BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, const Siblings& siblings)
      : context_(context), directory_(directory), tasks_(tasks), siblings_(siblings) {}

  void on_beat();
  /// Agents work on it, and no board has it.
  bool is_lost(TaskId task) const;
  void ask_for_posting(const Address& member, TaskId task, SeatId seat);
  void on_repost(Received& received, const Repost& repost);

 private:
  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  std::map<TaskId, std::uint64_t> unknown_since_;  // The beat from which agents have reported seats in each.
  PartialLists<Blob> partial_posts_;
};

}  // namespace artel
