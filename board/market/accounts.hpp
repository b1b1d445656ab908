#pragma once

#include <map>
#include <optional>
#include <vector>

#include "board/effects.hpp"

namespace artel {

/// None unless the task was sold, and is done.
std::optional<Charge> charge_of(const TaskRecord& record);

/// An ended task's work, for its user and each agent. If it is done, its reward is shared out by that work, to the last
/// millionth, and its budget by its last award. None if nothing ran and nothing is paid.
std::optional<Settlement> settlement_of(const TaskRecord& record);

/// Who has earned what. It holds one settlement for each task, so hearing of one again pays nothing, and boards that
/// have heard the same agree, in whatever order they heard it.
class AccountBook {
 public:
  /// False if it changed nothing. Boards that were cut off may each have accepted an ending; the lesser stands.
  bool enter(const Settlement& settlement);
  bool contains(TaskId task) const { return earnings_.contains(task); }
  /// As many as fit a message, in the order entered.
  std::vector<Settlement> entered_since(std::uint64_t position) const;
  Accounts accounts() const;

 private:
  std::map<TaskId, std::vector<Earning>> earnings_;
  std::vector<TaskId> entered_;
};

}  // namespace artel
