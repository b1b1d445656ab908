#pragma once

#include "lib/task/task.hpp"

namespace artel {

/// Where a board files a run, for later tasks to find it. Boards keep these, so the formulas are part of the format.
struct CacheKey {
  std::uint64_t rule = 0;    // A hash of the command, the shell and the variables.
  Hash128 subtask;           // Of those, the tags, the loop's values and the outputs' paths: a cached run's signature.
  Few<std::uint16_t> marks;  // As in a cached run.
  Context context;

  ARTEL_POSITIONS(rule, subtask, marks, context)
};

std::uint64_t signature_of(const Task& task, RuleId rule);

/// With no marks and no context.
CacheKey cache_key_of(const Task& task, SubtaskId subtask);

/// One of a context's marks: a hash of a program's, a path's or a variable's name, above so many bits of its content.
inline constexpr unsigned mark_content_bits = 16;
std::uint32_t context_mark(std::string_view name, Hash128 content);

bool is_rerun(const Task& task, SubtaskId subtask);
/// Whether an earlier run may serve it.
bool is_reusable(const Task& task, SubtaskId subtask);

}  // namespace artel
