#pragma once

#include "lib/task/task.hpp"

namespace artel::cli {

/// What the local pool has, for agents of so many cores. Of the secrets, it has those that are exported.
Resources this_machine(std::uint32_t cores, std::vector<NamedCount> named, std::vector<std::string> secrets);

/// A pool of our own has no market and no volunteers. Throws InputError for a task that cannot do without.
void fit_to_own_pool(Task& task);

/// Makes a task fit for a pool of our own, whose agents each have these cores, and share the rest. No other agent will
/// come, so it throws InputError for a subtask that would wait for ever.
void fit_to_this_machine(Task& task, const Resources& machine);

}  // namespace artel::cli
