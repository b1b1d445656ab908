#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "lib/task/growth.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// With its rules, recipe and shipped files alone.
Task without_subtasks(Task task);

/// Expands a posted task from its recipe, one listed directory or a few rounds at a time. In whichever order
/// directories are listed, it comes to the same commands, inputs and results. A command with no placeholder among its
/// ancestors never changes.
class Expander {
 public:
  /// The task has its rules, recipe and shipped files, and no subtasks yet.
  explicit Expander(Task& task);
  ~Expander();
  Expander(const Expander&) = delete;
  Expander& operator=(const Expander&) = delete;

  /// Retires all that there is, and declares what needs no directory. Throws InputError for a damaged recipe.
  void start_over(LoopState loops);

  /// Expands rounds of the open loop until they have so many subtasks, or it reaches its cap. It throws as `list` does.
  void add_rounds(std::size_t subtasks);
  /// Throws InputError if the pieces make the task wrong or too large. It is then fit only to start over.
  void list(FileId directory, std::span<const Piece> pieces);

  void retire_all();
  Growth take_growth();

  /// Call it once the growth since `start_over` has been followed.
  Forgotten forget(Round settled, std::size_t commands_spared);

  // These need a start that has succeeded.

  /// Of the open loop, and then one more for where its next would begin.
  const std::vector<OpenRound>& rounds() const;
  bool is_at_cap() const;
  const std::map<Round, Stop>& stops() const;

  /// By this round of the open loop or a later one, or by what follows that loop. With no round, however late.
  bool may_be_read(std::string_view path, std::optional<std::int64_t> from) const;

 private:
  struct State;
  struct Attempt;
  std::unique_ptr<State> state_;
};

}  // namespace artel::task_file
