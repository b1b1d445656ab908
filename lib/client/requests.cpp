#include "lib/client/requests.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace artel {

std::vector<Summary> list_tasks(Connection& connection) {
  return connection.ask<Listing>(List{.limit = listed_tasks_max}).tasks;
}

Summary find_task(Connection& connection, const std::string& id) {
  const bool is_last = id == "last";
  const auto tasks = connection.ask<Listing>(is_last ? List{.limit = 1} : List{.prefix = id, .limit = 2}).tasks;
  if (tasks.empty()) {
    throw InputError(is_last ? "this pool has no task yet"
                             : fmt::format("no task's id starts with '{}'; see `artel list`", printable(id)));
  }
  if (tasks.size() > 1) {
    throw InputError(fmt::format("'{}' is ambiguous: it starts both {} and {}; type more of the id", printable(id),
                                 to_string(tasks[0].task), to_string(tasks[1].task)));
  }
  return tasks.front();
}

Summary cancel_task(Connection& connection, TaskId task) { return connection.ask<Accepted>(Cancel{task}).summary; }

std::vector<AgentInfo> list_agents(Connection& connection) { return connection.ask<Directory>(WhoIsThere{}).agents; }

bool has_ended(TaskState state) { return state != TaskState::waiting && state != TaskState::running; }

}  // namespace artel
