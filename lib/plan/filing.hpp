#pragma once

#include <optional>

#include "lib/task/task.hpp"

namespace artel {

/// Where a board files a run, for later tasks to find it. Boards keep these, so the formulas are part of the format.
struct Filing {
  std::uint64_t rule = 0;     // A hash of the command, the shell and the variables.
  std::uint64_t subtask = 0;  // Of those, the loop's values and the outputs' paths: a precedent's signature.
  Few<std::uint16_t> marks;   // As in a precedent.

  ARTEL_POSITIONS(rule, subtask, marks)
};

/// None for a rule whose subtasks are never reused.
std::optional<std::uint64_t> signature_of(const Task& task, RuleId rule);

/// Without the marks. None for a subtask that is never reused.
std::optional<Filing> filing_of(const Task& task, SubtaskId subtask);

}  // namespace artel
