#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cli/commands/chart_file.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "sim/soak/violation.hpp"
#include "sim/study/chart.hpp"
#include "sim/study/generator.hpp"
#include "sim/study/json.hpp"
#include "sim/study/play.hpp"
#include "sim/study/scenario_file.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t simulated_tasks_shown_max = 20;

std::vector<Option> recipe_options() {
  return {{"--nodes", "N", "With --generate: one-core nodes (default: 16)"},
          {"--boards", "N", "With --generate: boards (default: 1)"},
          {"--coupling", "N", "With --generate: files that a subtask reads of the step before (default: 5)"},
          {"--churn", "DURATION", "With --generate: mean time between a node's changes, or 0 for none (default: 1m)"},
          {"--load", "X", "With --generate: arriving work over the pool's capacity (default: 1)"},
          {"--duration", "DURATION", "With --generate: for how long tasks arrive (default: 400s)"},
          {"--board-down", "DURATION", "With --generate: the first board fails halfway, for so long"},
          {"--loops", "", "With --generate: tasks are loops with `until`, whose steps have checkpoints"}};
}

sim::Scenario scenario_of(const Arguments& arguments, std::uint32_t seed) {
  if (arguments.has("SCENARIO") == arguments.has("--generate"))
    throw InputError("give either a SCENARIO file or --generate");
  if (arguments.has("SCENARIO")) {
    for (const Option& option : recipe_options()) {
      if (arguments.has(option.name))
        throw InputError(option.name + " is for --generate; edit the scenario file instead");
    }
    return sim::load_scenario(arguments.required("SCENARIO"), seed);
  }
  const sim::Recipe usual;
  return sim::generate({.nodes = arguments.count("--nodes", 1, sim::scenario_nodes_max).value_or(usual.nodes),
                        .boards = arguments.count("--boards", 1, sim::scenario_boards_max).value_or(usual.boards),
                        .coupling = arguments.count("--coupling", 0, 8).value_or(usual.coupling),
                        .churn = arguments.duration("--churn", 0s, 2400h).value_or(usual.churn),
                        .load = arguments.number("--load", 0, 100).value_or(usual.load),
                        .duration = arguments.duration("--duration", 1s, 2400h).value_or(usual.duration),
                        .board_down = arguments.duration("--board-down", 0s, 2400h).value_or(usual.board_down),
                        .has_loops = arguments.has("--loops")},
                       seed);
}

std::vector<std::string> schedulers_of(const Arguments& arguments) {
  std::vector<std::string_view> names(sim::scheduler_names.begin(), sim::scheduler_names.end());
  names.emplace_back("all");
  const std::string_view name = names[arguments.choice<std::size_t>("--scheduler", names).value_or(0)];
  if (name == "all") return {sim::scheduler_names.begin(), sim::scheduler_names.end()};
  return {std::string(name)};
}

std::string tabulate_figures(const std::vector<sim::Report>& reports) {
  std::vector<Row> rows{{""},           {"useful load"}, {"lost work"}, {"in transfers"},
                        {"idle"},       {"done"},        {"on time"},   {"makespan"},
                        {"reshuffles"}, {"files moved"}, {"messages"},  {"for each node"}};
  const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
  for (const sim::Report& report : reports) {
    const auto& traffic = report.traffic;
    const Row column{report.scheduler,
                     percent(report.shares.useful),
                     percent(report.shares.lost),
                     percent(report.shares.transfers),
                     percent(report.shares.idle),
                     fmt::format("{} of {}", report.done, report.tasks.size()),
                     percent(report.on_time),
                     report.makespan ? format_duration(*report.makespan) : "-",
                     std::to_string(report.reshuffles),
                     format_size(report.file_bytes),
                     traffic ? std::to_string(traffic->messages) : "-",
                     traffic ? fmt::format("{:.1f}/s", report.per_node_second(traffic->messages)) : "-"};
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(column[row]);
  }
  return tabulate(rows);
}

std::string tabulate_tasks(const std::vector<sim::Report>& reports) {
  const std::vector<sim::Report::Outcome>& tasks = reports.front().tasks;
  std::vector<Row> rows{{"task", "arrives", "deadline"}};
  for (const sim::Report& report : reports) rows.front().push_back(report.scheduler);
  for (std::size_t task = 0; task < std::min(tasks.size(), simulated_tasks_shown_max); ++task) {
    Row& row = rows.emplace_back(Row{printable(tasks[task].name), format_duration(tasks[task].at),
                                     tasks[task].deadline ? format_duration(*tasks[task].deadline) : "-"});
    for (const sim::Report& report : reports) {
      const sim::Report::Outcome& outcome = report.tasks[task];
      row.push_back(outcome.elapsed ? format_duration(*outcome.elapsed) + (outcome.is_on_time() ? "" : " late")
                                    : "not done");
    }
  }
  if (tasks.size() <= simulated_tasks_shown_max) return tabulate(rows);
  return tabulate(rows) + fmt::format("and {} more, which --json lists\n", tasks.size() - simulated_tasks_shown_max);
}

ExitCode simulate(const Arguments& arguments) {
  const std::uint32_t seed = arguments.count("--seed", 0, std::numeric_limits<std::uint32_t>::max()).value_or(1);
  const std::vector<std::string> schedulers = schedulers_of(arguments);
  const std::optional<ChartFile> chart = chart_file(arguments, "--chart", {"SCENARIO"});
  const sim::Scenario scenario = scenario_of(arguments, seed);
  for (const std::string& scheduler : schedulers) sim::check_size(scenario, scheduler);

  std::vector<sim::Report> reports;
  try {
    for (const std::string& scheduler : schedulers)
      reports.push_back(sim::report_on(scenario, scheduler, sim::play(scenario, scheduler, seed)));
  } catch (const sim::Violation& violation) {
    note(printable(fmt::format("artel: the simulation broke {}; this is a bug, which the same command replays",
                               violation.what())));
    return ExitCode::failed;
  }
  print(arguments.has("--json") ? sim::reports_json(seed, reports) + '\n'
                                : tabulate_figures(reports) + '\n' + tabulate_tasks(reports));
  if (chart) chart->save(sim::chart_svg(reports));
  return ExitCode::success;
}

}  // namespace

Subcommand sim_command() {
  std::vector<Option> options{{"SCENARIO", "", "A file of nodes, tasks and events"},
                              {"--generate", "", "Make up a scenario: changing nodes and a stream of tasks"},
                              {"--seed", "N", "Picks all that is random (default: 1)"},
                              {"--scheduler", "NAME", "artel (the default), the central classic or modern, or all"},
                              {"--chart", "FILE", "Also draw the loads, as SVG"},
                              json_option()};
  std::ranges::move(recipe_options(), std::back_inserter(options));
  return {"sim", "Simulate a pool, running nothing", "artel sim --generate --scheduler all --chart load.svg",
          std::move(options), simulate};
}

}  // namespace artel::cli
