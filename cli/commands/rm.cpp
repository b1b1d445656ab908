#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

/// Only one's own, but for the holder of the pool's key.
std::vector<TaskId> ended_tasks(Connection& connection, Duration older_than) {
  const std::string& user = connection.messenger().pool().own.name;
  std::vector<TaskId> tasks;
  for (const Summary& task : list_tasks(connection, std::numeric_limits<std::uint32_t>::max())) {
    const bool is_ours = task.user == user || user == pool_key_name;
    if (is_ours && has_ended(task.state) && !task.set_aside && task.age - task.elapsed >= older_than)
      tasks.push_back(task.task);
  }
  return tasks;
}

std::vector<TaskId> named_tasks(Connection& connection, const std::vector<std::string>& ids) {
  std::vector<TaskId> tasks;
  for (const std::string& id : ids) {
    if (id.empty()) throw InputError("an ID is empty; name a task, or use --ended");
    const Summary task = find_task(connection, id);
    if (task.set_aside) {
      throw InputError(fmt::format("the record of task {} is damaged, so it stays until the board's --keep has passed",
                                   to_string(task.task)));
    }
    tasks.push_back(task.task);
  }
  sort_unique(tasks);
  return tasks;
}

ExitCode rm(const Arguments& arguments) {
  if (arguments.has("--older-than") && !arguments.has("--ended")) throw InputError("--older-than goes with --ended");
  if (arguments.has("ID") == arguments.has("--ended"))
    throw InputError("name the tasks to remove, or else use --ended");
  const Duration older_than = arguments.duration("--older-than", 0s, duration_max).value_or(0s);
  Client client(arguments);
  Connection& connection = client.connection();
  const std::vector<TaskId> tasks =
      arguments.has("ID") ? named_tasks(connection, arguments.all("ID")) : ended_tasks(connection, older_than);
  if (!tasks.empty()) forget_tasks(connection, tasks);
  if (!tasks.empty()) client.free_local_agents();
  for (const Address& board : connection.absent_boards())
    note(fmt::format("warning: the board at {} does not answer, and keeps its copies", printable(board)));
  print_line(arguments.has("--json") ? removed_json(tasks) : "removed " + counted(tasks.size(), "task"));
  return ExitCode::success;
}

}  // namespace

Subcommand rm_command() {
  return {"rm",
          "Forget tasks that have ended, and free the files that only they hold",
          "artel rm --ended --older-than 7d",
          {{.name = "ID", .help = "A task's id, its first digits, or `last`", .repeats = true},
           {.name = "--ended", .help = "In place of ids: all of your tasks that have ended"},
           {"--older-than", "DURATION", "With --ended: only those that ended so long ago"},
           json_option()},
          rm};
}

}  // namespace artel::cli
