#pragma once

#include <string>

#include "cli/earlier_tasks.hpp"

namespace artel::cli {

/// Why no earlier run could serve a subtask, whatever it reads. Empty if one might.
std::string why_never_reused(const Task& task, SubtaskId subtask, EarlierTasks& earlier);

/// Why none does, of a subtask whose parents have passed. `marks` are those of its context now, if they are known.
std::string why_not_reused(const View& view, SubtaskId subtask, EarlierTasks& earlier,
                           std::span<const std::uint32_t> marks);

}  // namespace artel::cli
