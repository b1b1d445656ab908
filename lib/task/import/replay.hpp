#pragma once

#include <map>

#include "lib/base/time.hpp"
#include "lib/task/import/workflow.hpp"

namespace artel {

struct Scales {
  double time = 1;
  double data = 1;
};

/// What the subtasks of an imported trace will do.
struct Replay {
  std::map<std::string, Duration> sleeps;      // By subtask name. It is also the subtask's `estimate`.
  std::map<std::string, std::uint64_t> sizes;  // By path, of outputs and shipped inputs.
};

/// Writes a task that sleeps and passes files as the workflow did, and its initial inputs in a folder beside it.
/// Throws InputError.
Replay write_replay(const Workflow& workflow, const Scales& scales, const std::filesystem::path& task_file);

}  // namespace artel
