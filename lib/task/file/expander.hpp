#pragma once

#include <memory>
#include <span>

#include "lib/task/growth.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// Expands a posted task from its recipe, one listed directory at a time. In whichever order directories are listed,
/// it comes to the same commands, inputs and results. A command with no placeholder among its ancestors never changes.
class Expander {
 public:
  /// The task has its rules, recipe and shipped files, and no subtasks yet.
  explicit Expander(Task& task);
  ~Expander();
  Expander(const Expander&) = delete;
  Expander& operator=(const Expander&) = delete;

  /// Retires all that there is, and declares what needs no directory. Throws InputError for a damaged recipe.
  void start_over();
  /// Throws InputError if the pieces make the task wrong or too large. It is then fit only to start over.
  void list(FileId directory, std::span<const Piece> pieces);

  void retire_all();
  Growth take_growth();

 private:
  struct State;
  struct Attempt;
  std::unique_ptr<State> state_;
};

}  // namespace artel::task_file
