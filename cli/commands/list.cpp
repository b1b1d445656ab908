#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::string table_of(const std::vector<Summary>& tasks) {
  std::vector<Row> rows{{"ID", "STATE", "SUBTASKS", "POSTED", "ELAPSED", "NAME"}};
  for (const Summary& task : tasks) {
    rows.push_back({to_string(task.task), task.set_aside ? "damaged" : std::string(to_string(task.state)),
                    std::to_string(task.subtasks), format_duration(task.age) + " ago", format_duration(task.elapsed),
                    printable(task.name)});
  }
  return tabulate(rows);
}

ExitCode list(const Arguments& arguments) {
  const std::vector<Summary> tasks = list_tasks(Client(arguments).connection());
  print(arguments.has("--json") ? listing_json(tasks) + "\n" : table_of(tasks));
  if (tasks.size() >= listed_tasks_max) note(fmt::format("only the newest {} tasks are listed", listed_tasks_max));
  return ExitCode::success;
}

}  // namespace

Subcommand list_command() {
  return {"list", "List the pool's tasks, newest first", "artel list --pool lab/user.pool", {json_option()}, list};
}

}  // namespace artel::cli
