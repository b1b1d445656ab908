#pragma once

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// Finds what `after` names. Throws Mistake, also if two commands have one name.
class SubtaskNames {
 public:
  SubtaskNames(const Spec& spec, const Task& task);

  /// Sorted. For a name that no command has yet, the placeholders that might give it.
  std::vector<SubtaskId> find(const std::string& name) const;

 private:
  /// Subtasks that stand together in the unordered task.
  struct Group {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  const Task& task_;
  StringMap<Group> groups_;
  StringMap<std::vector<SubtaskId>> placeholders_;  // By their names, up to the first unknown value.
};

}  // namespace artel::task_file
