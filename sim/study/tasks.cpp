#include "sim/study/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel::sim {

Workload workload_of(const Grid& grid, Random& random) {
  Workload workload;
  const RuleId rule = workload.add_rule("step");
  workload.task.rules[rule].estimate = grid.work;
  const std::uint32_t reads = std::min(grid.coupling, grid.width);
  for (std::uint32_t step = 0; step < grid.steps; ++step) {
    for (std::uint32_t strip = 0; strip < grid.width; ++strip) {
      Subtask subtask{.rule = rule};
      for (std::uint32_t read = 0; step > 0 && read < reads; ++read) {
        const std::uint32_t neighbour = (strip + grid.width + read - (reads / 2)) % grid.width;
        const SubtaskId parent{((step - 1) * grid.width) + neighbour};
        subtask.inputs.push_back(workload.task.subtasks[parent].outputs.front());
      }
      if (subtask.inputs.empty()) subtask.inputs.push_back(workload.ship(grid.bytes));
      const double luck = 1 + (grid.spread * ((2 * random.fraction()) - 1));
      workload.add(std::move(subtask), 1, {from_seconds(to_seconds(grid.work) * luck), grid.bytes});
    }
  }
  workload.want_the_leaves();
  return workload;
}

void christen(Workload& workload, std::string name, std::size_t number) {
  Task& task = workload.task;
  task.name = std::move(name);
  for (Rule& rule : task.rules) rule.run = fmt::format("{} of task {}", rule.name, number);
  for (const FileId file : task.files.ids()) {
    std::optional<Blob>& shipped = task.files[file].shipped;
    if (shipped) shipped->digest = digest_from(((number + 1) << 32U) + index_of(file));
  }
}

}  // namespace artel::sim
