#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/task/import/dagman.hpp"
#include "lib/task/import/record.hpp"
#include "lib/task/import/remarks.hpp"
#include "lib/task/import/replay.hpp"
#include "lib/task/load/local_folder.hpp"
#include "lib/task/load/task_file.hpp"

namespace artel::cli {
namespace {

constexpr double scale_max = 1e6;

void import_dag(const std::string& file, const std::string& bytes, const std::string& task) {
  try {
    for (const std::string& remark : task_file::import_dagman(file, bytes, task)) note(remark);
  } catch (const task_file::Refusals& refusals) {
    for (const std::string& reason : refusals.reasons) note("artel: " + reason);
    throw;
  }
}

ExitCode import_workflow(const Arguments& arguments) {
  const std::string file = arguments.required("FILE");
  const std::string task = arguments.required("--output");
  const Scales scales{.time = arguments.number("--time-scale", 0, scale_max).value_or(1),
                      .data = arguments.number("--data-scale", 0, scale_max).value_or(1)};
  std::error_code ignored;
  if (std::filesystem::equivalent(file, task, ignored)) throw InputError("-o names FILE itself; give another path");
  if (const auto status = std::filesystem::status(task, ignored); exists(status) && !is_regular_file(status)) {
    throw InputError(fmt::format("-o: {} is not a regular file; give a path such as task.yaml", task));
  }

  std::string bytes;
  const std::optional<Workflow> trace = task_file::in_file(file, [&] {
    bytes = task_file::read_whole(file, "give the path of a WfFormat, DAX or DAGMan file");
    return task_file::parse_trace(bytes, std::filesystem::path(file).stem());
  });
  if (trace) {
    write_replay(*trace, scales, task);
  } else if (arguments.has("--time-scale") || arguments.has("--data-scale")) {
    throw InputError(fmt::format("{} is no WfFormat or DAX trace; leave out --time-scale and --data-scale", file));
  } else {
    import_dag(file, bytes, task);
  }
  // Reading it back finds what only the task's own rules forbid.
  note(fmt::format("wrote {}, with {}", printable(task), counted(load_task_file(task).task.rules.size(), "subtask")));
  return ExitCode::success;
}

}  // namespace

Subcommand import_command() {
  return {"import",
          "Make a task of a WfFormat or DAX trace, or of an HTCondor DAGMan file",
          "artel import montage.json -o task.yaml --time-scale 0.01 --data-scale 0.001",
          {{.name = "FILE", .help = "The trace or the DAG", .required = true},
           {.name = "--output", .value = "TASK", .help = "The task file to write", .letter = "-o", .required = true},
           {.name = "--time-scale", .value = "X", .help = "Multiply a trace's runtimes by this (default: 1)"},
           {.name = "--data-scale", .value = "X", .help = "Multiply a trace's file sizes by this (default: 1)"}},
          import_workflow};
}

}  // namespace artel::cli
