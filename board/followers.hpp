#pragma once

#include "board/task_table.hpp"

namespace artel {

/// Answers those who read a task, and holds the reads that wait for news.
class Followers {
 public:
  Followers(BoardContext& context, TaskTable& tasks) : context_(context), tasks_(tasks) {}

  void on_read(Received& received, bool may_wait = true);
  /// With `may_wait`, the reads for which there is no news go on waiting.
  void answer(TaskId task, bool may_wait = false);
  Page page_of(const TaskState& state, Cursors reader, ListCursor manifest) const;
  void answer_all();

 private:
  BoardContext& context_;
  TaskTable& tasks_;
  std::map<TaskId, std::vector<Received>> waiting_;
};

}  // namespace artel
