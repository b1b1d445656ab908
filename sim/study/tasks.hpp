#pragma once

#include "lib/task/import/replay.hpp"
#include "lib/task/load/task_file.hpp"
#include "sim/world/workload.hpp"

// The kinds of task that a scenario can hold.
namespace artel::sim {

/// `steps` rounds of `width` subtasks, each of which writes one file.
struct Grid {
  std::uint32_t width = 8;
  std::uint32_t steps = 1;
  /// How many files of the round before each reads: its own strip's, and then its neighbours' in a ring. Whichever
  /// reads none has an input of its own from the user.
  std::uint32_t coupling = 0;
  Duration work = 10s;
  std::uint64_t bytes = 0;
};

Workload workload_of(const Grid& grid);
/// The grid's steps as a loop with `until`, in which each reads all of the round before and has a checkpoint.
Workload looping_workload(const Grid& grid, std::uint32_t stages, std::size_t number);
/// As `import` would write it.
Workload workload_of(const Workflow& workflow, const Scales& scales);
/// A subtask takes its estimate, or else the usual work. Shipped files have their sizes on disk. The task cannot grow.
Workload workload_of(LoadedTask loaded, const Behaviour& usual);

/// Makes each subtask's true work up to this share more or less. Schedulers still know only the estimates.
void spread_work(Workload& workload, double spread, Random& random);

/// Names the task, and makes its commands and files unlike those of every other number's, so that none is reused.
void christen(Workload& workload, std::string name, std::size_t number);

}  // namespace artel::sim
