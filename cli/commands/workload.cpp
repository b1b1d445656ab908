#include "cli/commands/workload.hpp"

#include <fmt/core.h>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/journal/estimates.hpp"
#include "lib/task/import/workflow.hpp"

namespace artel::cli {
namespace {

/// Subtasks and edges, times cores: what a first plan takes time for.
constexpr std::uint64_t plan_size_max = 1'000'000'000;
constexpr Duration estimate_by_default = 1s;
constexpr std::uint64_t file_size_max = std::uint64_t{1} << 40U;

void limit_plan_size(std::size_t subtasks, std::size_t edges, const Platform& platform) {
  if ((subtasks + edges) * platform.cores() <= plan_size_max) return;
  throw InputError(fmt::format("{} and {} on {} are too much to plan; (subtasks + edges) x cores may be {} at most",
                               counted(subtasks, "subtask"), counted(edges, "edge"), counted(platform.cores(), "core"),
                               plan_size_max));
}

Workload workload_of(const Workflow& trace, const Platform& platform) {
  limit_plan_size(trace.jobs.size(), trace.edges.size(), platform);
  Workload workload{.name = trace.name};
  planning::Problem& problem = workload.problem;
  for (const Offer& offer : platform.offers) {
    problem.workers.add({offer.speed, offer.bytes_per_second, std::vector<double>(offer.resources.cores)});
  }
  for (const Workflow::Job& job : trace.jobs) {
    problem.jobs.add({.work = job.work});
    workload.subtasks.add(job.id);
  }
  for (const Workflow::Edge& edge : trace.edges) {
    problem.jobs[planning::JobId{edge.child}].parents.push_back({planning::JobId{edge.parent}, edge.bytes});
  }
  for (const std::uint32_t job : parents_first(trace)) workload.parents_first.push_back(planning::JobId{job});
  return workload;
}

/// As a community guesses before anything has run.
Table<SubtaskId, Duration> estimated_work(const Graph& graph) {
  const Estimates estimates(graph.task());
  Table<SubtaskId, Duration> work(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    work[subtask] = estimates.rough_work(subtask).value_or(estimate_by_default);
  }
  std::vector<std::string> guessed;
  Duration guess{};
  for (const RuleId rule : rules_in_use(graph.task())) {
    if (estimates.work(rule)) continue;
    guessed.push_back(graph.task().rules[rule].name);
    guess = estimates.rough_work(rule).value_or(estimate_by_default);
  }
  if (!guessed.empty())
    note(fmt::format("assuming {} where there is no `estimate`: {}", format_duration(guess), abridge(guessed)));
  return work;
}

void require_nodes_for(const Task& task, const Platform& platform) {
  for (const RuleNeeds& each : needs_in_use(task)) {
    if (std::ranges::none_of(platform.offers,
                             [&](const Offer& offer) { return satisfies(offer.resources, each.second); })) {
      throw InputError(fmt::format("{} needs {}, and no node has that; add one to the platform",
                                   task.rules[each.first].name, describe(each.second)));
    }
  }
}

Workload workload_of(Task task, const Platform& platform, std::uint64_t file_size) {
  change_settings(task, [](Settings& settings) { settings.needs.features.clear(); });  // A platform has all software.
  if (!task.loops.empty()) {
    throw InputError(
        fmt::format("nobody knows beforehand where the loop over {} ends; leave out `until` to plan all its rounds",
                    task.loops.front().variable));
  }
  std::size_t edges = 0;
  for (const Subtask& subtask : task.subtasks) edges += subtask.inputs.size() + subtask.after.size();
  limit_plan_size(task.subtasks.size(), edges, platform);
  for (Rule& rule : task.rules) rule.needs = platform.stated(rule.needs);
  require_nodes_for(task, platform);

  const Graph graph(std::move(task));
  Situation situation{.workers = {platform.offers.begin(), platform.offers.end()}, .work = estimated_work(graph)};
  situation.file = [&](FileId file) { return Situation::FileFacts{graph.task().files[file].maker ? file_size : 0}; };
  situation.fits = [&](WorkerId worker, SubtaskId subtask) {
    return satisfies(situation.workers[worker].resources, graph.needs(subtask));
  };
  planning::Remainder remainder = planning::remainder_of(graph, situation);
  if (graph.task().grows()) {
    note("this task grows as its directories are made; the plan leaves out the loops over them, and all that follows");
  }

  Workload workload{.name = graph.task().name, .problem = std::move(remainder.problem)};
  workload.problem.latency = 0;
  if (const auto& deadline = graph.task().deadline) workload.problem.deadline = to_seconds(*deadline);
  for (const SubtaskId subtask : remainder.subtasks) {
    workload.parents_first.push_back(workload.subtasks.add(name_of(graph.task(), subtask)));
  }
  return workload;
}

}  // namespace

Workload read_workload(const Arguments& arguments, const Platform& platform) {
  if (const std::optional<Workflow> trace = read_trace(arguments.required("TASK"))) {
    for (const char* option : {"--set", "--params", "--file-size"}) {
      if (arguments.has(option))
        throw InputError(fmt::format("{} is for a task file, not a trace; leave it out", option));
    }
    return workload_of(*trace, platform);
  }
  const std::uint64_t file_size = arguments.size("--file-size").value_or(0);
  if (file_size > file_size_max)
    throw InputError(fmt::format("--file-size: expected {} at most", format_size(file_size_max)));
  return workload_of(load_task(arguments).task, platform, file_size);
}

}  // namespace artel::cli
