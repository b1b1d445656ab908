#pragma once

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// The subtasks that are not retired. One moves ahead only where an earlier one waits on it. There must be no cycle.
std::vector<SubtaskId> parents_first(const Task& task);

/// Keeps these subtasks alone, with their positions as their ids. Their parents must be among them.
Task renumbered(Task task, std::span<const SubtaskId> order);

/// A placeholder reads whatever its subtasks might. What waits on it in turn is surely not among that.
void drop_unlikely_links(Task& task, std::map<SubtaskId, Links> certain_links);

/// As `parents_first`, but throws Mistake for a cycle.
std::vector<SubtaskId> checked_order(const Spec& spec, const Task& task);

/// Looks for cycles as a task grows. It passes over what has no placeholder among its ancestors, for that never
/// changes.
class CycleCheck {
 public:
  CycleCheck(const Spec& spec, const Task& task) : spec_(spec), task_(task) {}

  /// Throws Mistake if a cycle lies behind one of these.
  void check(std::span<const SubtaskId> declared);

 private:
  const Spec& spec_;
  const Task& task_;
  Table<SubtaskId, bool> is_final_;
};

}  // namespace artel::task_file
