#pragma once

#include "lib/task/task.hpp"

namespace artel::cli {

/// Makes a task fit for a pool of our own, whose agents each have these cores, and share the rest. No other agent will
/// come, so it throws InputError for a subtask that would wait for ever.
void fit_to_this_machine(Task& task, const Resources& machine);

}  // namespace artel::cli
