#pragma once

#include "lib/task/file/recipe.hpp"
#include "lib/task/file/spec.hpp"

// A target is a subtask, a rule, or a path that they make. A task with targets has only what those need.
namespace artel::task_file {

/// Cuts a whole task down, if the targets need nothing that is still unknown. Otherwise it notes in the recipe which
/// rules they need, and returns false. Throws Mistake for a target that names nothing.
bool cut_down_to(std::span<const std::string> targets, const Spec& spec, Task& task, Recipe& recipe);

/// Leaves out what the recipe says.
void narrow(Spec& spec, const Recipe& recipe);

}  // namespace artel::task_file
