#pragma once

#include "lib/task/file/values.hpp"

namespace artel::task_file {

/// Reads `conda`, `container` and `secrets`, a subtask's and then the task's, into the rule, its needs and its inputs.
/// Throws Mistake.
void read_software_and_secrets(const Keys& own, const Keys& common, const Spec& spec, Rule& rule, RuleSpec& paths);

}  // namespace artel::task_file
