#include <fmt/core.h>

#include <set>

#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/parents.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/graph/shape.hpp"

namespace artel::cli {
namespace {

std::string dot_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char character : printable(text)) {
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character;
  }
  return quoted + '"';
}

/// Line by line, since a few junctions can stand for very many edges.
void draw(const Graph& graph) {
  print(fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(graph.task().name)));
  for (const SubtaskId subtask : graph.subtasks()) {
    if (graph.is_junction(subtask)) continue;
    const bool is_command = graph.is_command(subtask);
    const std::string label = dot_string(name_of(graph.task(), subtask) + (is_command ? "" : "[...]"));
    std::string dot = fmt::format("  {} [label={}{}];\n", index_of(subtask), label, is_command ? "" : ", style=dashed");
    for (const SubtaskId parent : visible_parents(graph, subtask))
      dot += fmt::format("  {} -> {};\n", index_of(parent), index_of(subtask));
    print(dot);
  }
  print("}\n");
}

std::string count_subtasks(const Task& task, const Shape& shape) {
  if (!shape.grows) return std::to_string(shape.commands);
  if (!task.loops.empty()) return fmt::format("{}, and those of the rounds that are reached", shape.commands);
  std::set<std::string> rules;
  for (const Subtask& subtask : task.subtasks) {
    if (subtask.kind == SubtaskKind::placeholder) rules.insert(task.rules[subtask.rule].name);
  }
  return fmt::format("{}, which will grow as directories are made: {}", shape.commands,
                     abridge({rules.begin(), rules.end()}));
}

std::string summarise(const Graph& graph) {
  const Task& task = graph.task();
  const Shape shape = shape_of(graph);
  std::vector<std::string> shipped;
  std::vector<std::string> results;
  std::vector<std::string> kept;
  for (const FileId file : task.files.ids()) {
    if (!task.files[file].maker) shipped.push_back(task.files[file].path);
    if (graph.is_result(file)) (task.files[file].is_only_kept ? kept : results).push_back(task.files[file].path);
  }
  std::set<std::string> absolute;
  for (const Subtask& subtask : task.subtasks)
    absolute.insert(subtask.absolute_paths().begin(), subtask.absolute_paths().end());
  std::vector<Row> rows{{"task", printable(task.name)},
                        {"subtasks", count_subtasks(task, shape)},
                        {"edges", std::to_string(shape.edges)}};
  if (shape.work > Duration{}) {
    rows.push_back({"work", format_duration(shape.work)});
    rows.push_back({"critical path", format_duration(shape.critical_path)});
  }
  for (const UntilLoop& loop : task.loops)
    rows.push_back(
        {"loop over " + loop.variable, fmt::format("until {}, to round {} at most", printable(loop.stop), loop.cap)});
  rows.push_back({"ships", shipped.empty() ? "nothing" : abridge(shipped)});
  if (!absolute.empty()) rows.push_back({"reads in place", abridge({absolute.begin(), absolute.end()})});
  if (!kept.empty()) rows.push_back({"keeps", abridge(kept)});
  const std::string_view nothing = shape.grows ? "none yet" : "none";
  rows.push_back({"results", !task.loops.empty() ? "known once its loops have ended"
                             : results.empty()   ? std::string(nothing)
                                                 : abridge(results)});
  return tabulate(rows);
}

void draw(const Workflow& workflow) {
  print(fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(workflow.name)));
  for (std::size_t job = 0; job < workflow.jobs.size(); ++job) {
    print(fmt::format("  {} [label={}];\n", job, dot_string(workflow.jobs[job].id)));
  }
  for (const Workflow::Edge& edge : workflow.edges) print(fmt::format("  {} -> {};\n", edge.parent, edge.child));
  print("}\n");
}

std::string summarise(const Workflow& workflow) {
  return tabulate({{"trace", printable(workflow.name)},
                   {"format", printable(workflow.format)},
                   {"subtasks", std::to_string(workflow.jobs.size())},
                   {"edges", fmt::format("{}, with {}", workflow.edges.size(), format_size(edge_bytes(workflow)))},
                   {"work", format_duration(from_seconds(total_work(workflow)))},
                   {"critical path", format_duration(from_seconds(critical_path(workflow)))}});
}

void report_on(const auto& graph, const Arguments& arguments) {
  if (arguments.has("--json")) {
    print_line(shape_json(graph));
  } else if (arguments.has("--dot")) {
    draw(graph);
  } else {
    print(summarise(graph));
  }
}

ExitCode check(const Arguments& arguments) {
  if (arguments.has("--dot") && arguments.has("--json")) throw InputError("give --dot or --json, not both");
  const std::string file = arguments.required("TASK");
  if (file.ends_with(".dag")) {
    throw InputError(fmt::format("{0} is for DAGMan; make a task of it with `artel import {0} -o TASK`", file));
  }
  if (const auto trace = read_trace(file)) {
    for (const char* option : {"--set", "--params"}) {
      if (arguments.has(option))
        throw InputError(fmt::format("{} is for a task file's vars, and a trace has none; leave it out", option));
    }
    report_on(*trace, arguments);
  } else {
    report_on(Graph(load_task(arguments).task), arguments);
  }
  return ExitCode::success;
}

}  // namespace

Subcommand check_command() {
  return {"check",
          "Validate and summarise a task file or a trace, running nothing",
          "artel check task.yaml --dot | dot -Tsvg > task.svg",
          {{.name = "TASK", .help = "A task file, or a WfFormat or DAX trace", .required = true},
           set_option(),
           params_option(),
           {"--dot", "", "Print the graph for Graphviz"},
           json_option()},
          check};
}

}  // namespace artel::cli
