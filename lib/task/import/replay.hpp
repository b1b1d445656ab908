#pragma once

#include "lib/task/import/workflow.hpp"

namespace artel {

struct Scales {
  double time = 1;
  double data = 1;
};

/// Writes a task that sleeps and passes files as the workflow did, and its initial inputs in a folder beside it.
/// Throws InputError.
void write_replay(const Workflow& workflow, const Scales& scales, const std::filesystem::path& task_file);

}  // namespace artel
