#include <fmt/core.h>

#include <set>

#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"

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

std::string draw(const Graph& graph) {
  std::string dot = fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(graph.task().name));
  for (const SubtaskId subtask : graph.subtasks()) {
    dot += fmt::format("  {} [label={}];\n", index_of(subtask), dot_string(name_of(graph.task(), subtask)));
    std::set<SubtaskId> parents;
    graph.for_each_parent(subtask, [&](SubtaskId parent) { parents.insert(parent); });
    for (const SubtaskId parent : parents) dot += fmt::format("  {} -> {};\n", index_of(parent), index_of(subtask));
  }
  return dot + "}\n";
}

std::string summarise(const Graph& graph) {
  const Task& task = graph.task();
  const Shape shape = shape_of(graph);
  std::vector<std::string> shipped;
  std::vector<std::string> results;
  for (const FileId file : task.files.ids()) {
    if (!task.files[file].maker) shipped.push_back(task.files[file].path);
    if (graph.is_result(file)) results.push_back(task.files[file].path);
  }
  std::vector<Row> rows{{"task", printable(task.name)},
                        {"subtasks", std::to_string(graph.size())},
                        {"edges", std::to_string(shape.edges)}};
  if (shape.work > Duration{}) {
    rows.push_back({"work", format_duration(shape.work)});
    rows.push_back({"critical path", format_duration(shape.critical_path)});
  }
  rows.push_back({"ships", shipped.empty() ? "nothing" : abridge(shipped)});
  rows.push_back({"results", results.empty() ? "none" : abridge(results)});
  return tabulate(rows);
}

ExitCode check(const Arguments& arguments) {
  if (arguments.has("--dot") && arguments.has("--json")) throw InputError("give --dot or --json, not both");
  const Graph graph(load_task(arguments).task);
  if (arguments.has("--json")) {
    print_line(shape_json(graph));
  } else {
    print(arguments.has("--dot") ? draw(graph) : summarise(graph));
  }
  return ExitCode::success;
}

}  // namespace

Subcommand check_command() {
  return {"check",
          "Validate and summarise a task file, running nothing",
          "artel check task.yaml --dot | dot -Tsvg > task.svg",
          {task_option(), set_option(), {"--dot", "", "Print the graph for Graphviz"}, json_option()},
          check};
}

}  // namespace artel::cli
