#pragma once

#include "lib/task/file/disk.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/outputs.hpp"
#include "lib/task/file/spec.hpp"

// A task is built in three steps, each of which throws Mistake: declare, connect, put in order.
namespace artel::task_file {

/// A task whose subtasks are still in the order of the file.
struct Draft {
  Task task;
  Outputs outputs;
  std::size_t expanded_bytes = 0;

  /// These count toward the limits.
  void count_text(std::string_view text);
  FileId add_file(File file);

  /// Does `work` with the subtask's variables, and puts its name on a mistake.
  template <class Work>
  void in_subtask(SubtaskId subtask, const Vars& vars, Work work) const {
    try {
      work(Scope{&vars, task.rule_of(subtask).loop, task.subtasks[subtask].values});
    } catch (Mistake& mistake) {
      mistake.subtask = name_of(task, subtask);
      throw;
    }
  }
};

/// Unrolls the loops, and gives each subtask its outputs.
Draft declare(const Spec& spec, Disk& disk);

/// Fills in inputs, `after` and the results.
void connect(const Spec& spec, Disk& disk, Draft& draft);

/// Moves a subtask ahead only where an earlier one waits on it. Refuses a cycle.
Task put_in_order(const Spec& spec, Task task);

}  // namespace artel::task_file
