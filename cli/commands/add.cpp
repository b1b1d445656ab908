#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json_values.hpp"
#include "cli/open_tasks.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/sale.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode add(const Arguments& arguments) {
  Client client(arguments);
  const Summary task = find_task(client.connection(), arguments.required("ID"));
  std::size_t added = 0;
  std::size_t total = 0;
  send_batch(client.connection(), task, [&](BatchWriter& writer) {
    LoadedTask loaded = load_task(arguments, writer.made_paths());
    const Task& own = loaded.task;
    if (own.deadline || own.reward != 0 || own.priority != 0)
      note("warning: `deadline`, `reward` and `priority` stay as they were when the task was opened");
    const std::string lack = describe_lack(own, needs_in_use(own), {}, list_agents(client.connection()));
    if (!lack.empty()) note(fmt::format("warning: the task will wait, since {}", lack));
    const std::size_t before = writer.graph().graph().commands();
    stage_task(writer, std::move(loaded));
    total = writer.graph().graph().commands();
    added = total - before;
  });
  print_line(arguments.has("--json") ? dump({{"id", to_string(task.task)}, {"added", added}, {"total", total}})
                                     : fmt::format("added {} to {} ({})", counted(added, "subtask"),
                                                   printable(task.name), to_string(task.task)));
  return ExitCode::success;
}

ExitCode close_task(const Arguments& arguments) {
  Client client(arguments);
  const Summary task = find_task(client.connection(), arguments.required("ID"));
  send_batch(client.connection(), task, &BatchWriter::stage_closing);
  print_line(arguments.has("--json") ? dump({{"id", to_string(task.task)}})
                                     : fmt::format("closed {} ({}); it ends once its subtasks have",
                                                   printable(task.name), to_string(task.task)));
  return ExitCode::success;
}

}  // namespace

Subcommand add_command() {
  std::vector<Option> options = posting_options({json_option()});
  std::erase_if(options,
                [](const Option& option) { return option.name == "--priority" || option.name == "--fail-fast"; });
  options.insert(options.begin(), id_option());
  return {"add", "Add subtasks to an open task; they may read what earlier ones make", "artel add last more.yaml",
          std::move(options), add};
}

Subcommand close_command() {
  return {"close",
          "Add no more to an open task, so that it can end",
          "artel close last",
          {id_option(), json_option()},
          close_task};
}

}  // namespace artel::cli
