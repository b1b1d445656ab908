#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/commands/chart_file.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/gantt.hpp"
#include "cli/commands/workload.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/plan/planners/planners.hpp"

namespace artel::cli {
namespace {

/// About a second.
constexpr double steps_per_effort = 3e8;
constexpr double effort_max = 1000;

constexpr std::array<std::string_view, 6> method_names{"auto", "chains", "heft", "descent", "anneal", "exhaustive"};

std::vector<Timetable::Run> runs_in(const Workload& workload, const planning::Plan& plan) {
  std::vector<Timetable::Run> runs;
  Table<planning::JobId, std::size_t> depth_after(plan.slots.size());
  for (const planning::JobId id : workload.parents_first) {
    const planning::Job& job = workload.problem.jobs[id];
    for (const planning::Edge& edge : job.parents)
      depth_after[id] = std::max(depth_after[id], depth_after[edge.parent]);
    if (job.is_junction) continue;
    const planning::Slot& slot = plan.slots[id];
    runs.push_back({workload.subtasks[id], index_of(slot.worker), slot.start, slot.end, depth_after[id]++});
  }
  std::ranges::stable_sort(runs, {},
                           [](const Timetable::Run& run) { return std::tuple(run.start, run.end, run.node); });
  return runs;
}

std::string table_of(const Timetable& timetable) {
  const auto seconds = [](double time) { return fmt::format("{:.3f}", time); };
  std::vector<Row> runs{{"START", "END", "NODE", "SUBTASK"}};
  for (const Timetable::Run& run : timetable.runs) {
    runs.push_back(
        {seconds(run.start), seconds(run.end), printable(timetable.nodes[run.node]), printable(run.subtask)});
  }
  std::vector<Row> totals{{"makespan", seconds(timetable.makespan) + " s"},
                          {"lower bound", seconds(timetable.lower_bound) + " s"},
                          {"nodes", fmt::format("{} of {}", timetable.nodes_used, timetable.nodes.size())}};
  if (timetable.deadline) {
    const char* missed = timetable.lower_bound > *timetable.deadline ? "cannot be met" : "not met by any plan found";
    totals.push_back(
        {"deadline", fmt::format("{} s: {}", seconds(*timetable.deadline), timetable.is_on_time ? "met" : missed)});
  }
  return tabulate(runs) + "\n" + tabulate(totals);
}

ExitCode plan_task(const Arguments& arguments) {
  const auto method =
      arguments.choice<planning::Method>("--method", method_names).value_or(planning::Method::automatic);
  const double effort = arguments.number("--effort", 0, effort_max).value_or(1);
  const planning::Search search{method, 0, static_cast<std::uint64_t>(effort * steps_per_effort)};
  const std::optional<Duration> deadline = arguments.duration("--deadline", 1ms, duration_max);
  const std::optional<ChartFile> chart = chart_file(arguments, "--gantt", {"TASK", "--platform"});

  const Platform platform = read_platform(arguments.required("--platform"), arguments.text("--platform-name"));
  Workload workload = read_workload(arguments, platform);
  if (deadline) workload.problem.deadline = to_seconds(*deadline);
  const planning::Staffing staffing = planning::fewest_workers(workload.problem, search);
  const Timetable timetable{.name = workload.name,
                            .method = std::string(method_names.at(index_of(method))),
                            .nodes = platform.names,
                            .runs = runs_in(workload, staffing.plan),
                            .nodes_used = staffing.workers.size(),
                            .makespan = staffing.plan.makespan,
                            .lower_bound = planning::lower_bound(workload.problem),
                            .deadline = workload.problem.deadline,
                            .is_on_time = staffing.is_on_time};
  if (chart) chart->save(gantt_chart(timetable));
  print(arguments.has("--json") ? plan_json(timetable) + "\n" : table_of(timetable));
  return ExitCode::success;
}

}  // namespace

Subcommand plan_command() {
  return {"plan",
          "Schedule a task or a trace on the nodes that a file lists, running nothing",
          "artel plan task.yaml --platform nodes.tsv --deadline 10m --gantt plan.svg",
          {{.name = "TASK", .help = "A task file, or a WfFormat or DAX trace", .required = true},
           {.name = "--platform",
            .value = "FILE",
            .help = "TSV or CSV with the columns node, speed and bytes_per_second",
            .required = true},
           {"--platform-name", "NAME", "Take only the rows with this under `platform`"},
           {"--method", "METHOD", "auto (default), chains, heft, descent, anneal or exhaustive"},
           {"--deadline", "DURATION", "Use the fewest nodes that meet it (default: the task's)"},
           {"--effort", "X", "How long to search; 1 is about a second (default: 1)"},
           {"--file-size", "SIZE", "Of each output in a task file (default: 0)"},
           {"--gantt", "FILE", "Also draw the plan, as SVG"},
           set_option(),
           params_option(),
           json_option()},
          plan_task};
}

}  // namespace artel::cli
