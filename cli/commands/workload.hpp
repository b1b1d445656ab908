#pragma once

#include "cli/arguments.hpp"
#include "cli/commands/platform.hpp"
#include "lib/plan/planners/problem.hpp"

namespace artel::cli {

/// A task file or a trace on a platform, as the planners see it.
struct Workload {
  std::string name;
  planning::Problem problem;
  Table<planning::JobId, std::string> subtasks;
  std::vector<planning::JobId> parents_first;
};

/// Reads TASK, and says on stderr what it had to assume. Throws InputError.
Workload read_workload(const Arguments& arguments, const Platform& platform);

}  // namespace artel::cli
