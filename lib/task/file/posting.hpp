#pragma once

#include "lib/task/file/disk.hpp"
#include "lib/task/file/recipe.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// Expands all that can be before anything has run. If some of it cannot, the recipe is completed, and put in the task.
/// Throws Mistake.
Task expand_for_posting(const Spec& spec, Recipe& recipe, Disk disk, Disk root = {});

}  // namespace artel::task_file
