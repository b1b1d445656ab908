#include "sim/study/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/task/limits.hpp"
#include "sim/world/fan_out.hpp"

namespace artel::sim {
namespace {

std::uint64_t bytes_under(const std::filesystem::path& path) {
  if (!is_directory(path)) return file_size(path);
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

}  // namespace

Workload workload_of(const Grid& grid) {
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
      workload.add(std::move(subtask), 1, {grid.work, grid.bytes});
    }
  }
  workload.want_the_leaves();
  return workload;
}

Workload looping_workload(const Grid& grid, std::uint32_t stages, std::size_t number) {
  // Members expand the source for themselves, so its commands must be those that `christen` gives.
  const std::string source = fmt::format(R"(
until: {{t: stop/$t}}
subtasks:
  init: {{run: init of task {0}, foreach: {{p: 1..{1}}}, estimate: 10ms, outputs: u/0/$p}}
  step: {{run: step of task {0}, foreach: {{t: 1..1000, p: 1..{1}}}, estimate: {2}, checkpoint: state,
         inputs: 'u/$((t-1))/*', outputs: [u/$t/$p, error/$t/$p]}}
  judge: {{run: judge of task {0}, foreach: {{t: 1..1000}}, estimate: 10ms, inputs: 'error/$t/*', optional_outputs: stop/$t}}
  last: {{run: last of task {0}, foreach: {{p: 1..{1}}}, estimate: 10ms, inputs: u/$t/$p, outputs: result/$p}}
)",
                                         number, grid.width, to_seconds(grid.work));
  Workload workload = until_loops(source, {grid.steps}, {.work = 10ms});
  for (const SubtaskId subtask : workload.behaviours.ids()) {
    const Rule& rule = workload.task.rule_of(subtask);
    if (workload.task.subtasks[subtask].kind != SubtaskKind::command || rule.name == "judge") continue;
    Behaviour& behaviour = workload.behaviours[subtask];
    behaviour.output_bytes = grid.bytes;
    if (!rule.has_checkpoint) continue;
    behaviour.work = grid.work;
    behaviour.stages = stages;
    workload.sizes[workload.task.subtasks[subtask].outputs.back()] = 100;
  }
  return workload;
}

Workload workload_of(const Workflow& workflow, const Scales& scales) {
  Workload workload;
  const auto bytes_of = [&](std::uint32_t file) {
    return static_cast<std::uint64_t>(
        std::min(std::round(static_cast<double>(workflow.files[file].bytes) * scales.data), 1e18));
  };
  std::vector<std::optional<FileId>> files(workflow.files.size());
  std::vector<SubtaskId> subtasks(workflow.jobs.size());
  for (const std::uint32_t number : parents_first(workflow)) {
    const Workflow::Job& job = workflow.jobs[number];
    const Duration work = from_seconds(std::min(job.work * scales.time, to_seconds(duration_max)));
    Subtask subtask{.rule = workload.task.rules.add({.name = fmt::format("job-{}", number), .estimate = work})};
    std::set<std::optional<std::uint32_t>> makers;
    for (const std::uint32_t input : job.inputs) {
      if (!files[input]) files[input] = workload.ship(bytes_of(input));
      subtask.inputs.push_back(*files[input]);
      makers.insert(workflow.files[input].maker);
    }
    for (const Workflow::Edge& edge : std::ranges::equal_range(workflow.edges, number, {}, &Workflow::Edge::child)) {
      if (!makers.contains(edge.parent)) subtask.after.push_back(subtasks[edge.parent]);
    }
    subtasks[number] = workload.add(std::move(subtask), job.outputs.size(), {work});
    for (std::size_t index = 0; const FileId output : workload.task.subtasks.back().outputs) {
      files[job.outputs[index]] = output;
      workload.sizes[output] = bytes_of(job.outputs[index++]);
    }
  }
  workload.want_the_leaves();
  return workload;
}

Workload workload_of(LoadedTask loaded, const Behaviour& usual) {
  Workload workload{.task = std::move(loaded.task), .has_its_results = true};
  // A scenario has no market and no volunteers.
  workload.task.budget.reset();
  for (Rule& rule : workload.task.rules) rule.needs.volunteers = false;
  for (const SubtaskId subtask : workload.task.subtasks.ids()) {
    const bool is_command = workload.task.subtasks[subtask].kind == SubtaskKind::command;
    const Duration work = workload.task.rule_of(subtask).estimate.value_or(usual.work);
    workload.behaviours.add({is_command ? work : 0s, usual.output_bytes});
  }
  for (File& file : workload.task.files) {
    if (!file.maker) file.shipped = Blob{.size = bytes_under(loaded.folder / file.path)};
  }
  return workload;
}

void spread_work(Workload& workload, double spread, Random& random) {
  for (Behaviour& behaviour : workload.behaviours)
    behaviour.work = from_seconds(to_seconds(behaviour.work) * (1 + (spread * ((2 * random.fraction()) - 1))));
}

void christen(Workload& workload, std::string name, std::size_t number) {
  Task& task = workload.task;
  task.name = std::move(name);
  for (Rule& rule : task.rules) rule.run = fmt::format("{} of task {}", rule.name, number);
  for (const FileId file : task.files.ids()) {
    Rare<Blob>& shipped = task.files[file].shipped;
    if (shipped)
      shipped = Blob{digest_from(((number + 1) << 32U) + index_of(file)), shipped->size, shipped->executable};
  }
}

}  // namespace artel::sim
