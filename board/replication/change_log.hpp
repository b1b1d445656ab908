#pragma once

#include <deque>
#include <map>
#include <set>

#include "board/effects.hpp"

namespace artel {

/// The order in which a board's tasks last changed, so that a sibling need hear only of what is new to it. It also
/// names the tasks that were forgotten.
class ChangeLog {
 public:
  void touch(TaskId task);
  void forget(TaskId task);
  /// Siblings hear nothing of it any more, not even that it is gone.
  void remove(TaskId task) { tasks_.erase(revisions_.extract(task).mapped()); }

  bool is_forgotten(TaskId task) const { return forgotten_.contains(task); }
  std::uint64_t revision_of(TaskId task) const { return revisions_.at(task); }
  const std::map<std::uint64_t, TaskId>& by_revision() const { return tasks_; }

 private:
  std::uint64_t revision_ = 0;
  std::map<std::uint64_t, TaskId> tasks_;
  std::map<TaskId, std::uint64_t> revisions_;
  std::set<TaskId> forgotten_;
  std::deque<TaskId> forgotten_in_order_;
};

}  // namespace artel
