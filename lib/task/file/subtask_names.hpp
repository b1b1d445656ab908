#pragma once

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// Finds what `after` names. Throws Mistake, also if two commands have one name.
class SubtaskNames {
 public:
  SubtaskNames(const Spec& spec, const Task& task);

  void add(SubtaskId subtask);
  /// For a name that no command has yet, the placeholders that might give it. Nothing for one that may have been in a
  /// round before `settled`.
  std::vector<SubtaskId> find(const std::string& name, Round settled) const;
  /// Whether `find` could give this command or placeholder.
  bool may_mean(const std::string& name, SubtaskId subtask) const;

 private:
  /// Up to the first unknown value.
  std::string known_name_of(SubtaskId subtask) const;

  const Spec& spec_;
  const Task& task_;
  bool indexes_values_ = false;
  StringMap<std::vector<SubtaskId>> groups_;  // By a rule's name, or a single command's.
  StringMap<std::vector<SubtaskId>> placeholders_;
};

}  // namespace artel::task_file
