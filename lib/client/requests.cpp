#include "lib/client/requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/base/text.hpp"

namespace artel {
namespace {

struct ListedTask {
  Summary summary;
  BoardNumber board = 0;
  bool is_from_home = false;

  /// Boards lag behind each other. An ending is the latest word, and until then the task's home knows best.
  std::tuple<bool, bool, bool> authority() const {
    return {!summary.set_aside, has_ended(summary.state), is_from_home};
  }
};

/// Newest first.
std::vector<ListedTask> look_for_tasks(Connection& connection, const List& list, Connection::Audience audience) {
  std::vector<ListedTask> tasks;
  std::map<TaskId, std::size_t> places;
  for (auto& [board, listing] : connection.ask_all<Listing>(list, audience)) {
    for (Summary& summary : listing.tasks) {
      const auto [place, is_new] = places.emplace(summary.task, tasks.size());
      const bool is_from_home = connection.place_of(board) == summary.home;
      ListedTask listed{std::move(summary), board, is_from_home};
      if (is_new) {
        tasks.push_back(std::move(listed));
      } else if (listed.authority() > tasks[place->second].authority()) {
        tasks[place->second] = std::move(listed);
      }
    }
  }
  std::ranges::stable_sort(tasks, {}, [](const ListedTask& task) { return task.summary.age; });
  tasks.resize(std::min<std::size_t>(tasks.size(), list.limit));
  return tasks;
}

}  // namespace

std::vector<Summary> list_tasks(Connection& connection, std::uint32_t most) {
  std::vector<Summary> tasks;
  for (ListedTask& task : look_for_tasks(connection, {.limit = most}, Connection::Audience::present)) {
    tasks.push_back(std::move(task.summary));
  }
  return tasks;
}

Summary find_task(Connection& connection, const std::string& id) {
  const bool is_last = id == "last";
  const List list = is_last ? List{.limit = 1} : List{.prefix = id, .limit = 2};
  auto tasks = look_for_tasks(connection, list, Connection::Audience::present);
  if (tasks.empty() && !connection.absent_boards().empty()) {
    tasks = look_for_tasks(connection, list, Connection::Audience::all);
  }
  if (tasks.empty()) {
    const std::string none =
        is_last ? "this pool has no task yet"
                : fmt::format("no task's id starts with '{}'; a board forgets old tasks, by its --keep and --disk",
                              printable(id));
    const std::vector<Address> absent = connection.absent_boards();
    if (absent.empty()) throw InputError(is_last ? none : none + "; see `artel list`");
    throw ConnectionError(fmt::format("{}, as far as the boards that answer know; cannot reach {}", none,
                                      printable(fmt::to_string(fmt::join(absent, ", ")))));
  }
  if (tasks.size() > 1) {
    throw InputError(fmt::format("'{}' is ambiguous: it starts both {} and {}; type more of the id", printable(id),
                                 to_string(tasks[0].summary.task), to_string(tasks[1].summary.task)));
  }
  connection.turn_to(tasks.front().board);
  return tasks.front().summary;
}

Summary cancel_task(Connection& connection, TaskId task) {
  Summary ended = connection.ask<Accepted>(Cancel{task}).summary;
  if (ended.state == TaskStatus::cancelled) connection.tell_the_others(Cancel{task});
  return ended;
}

void forget_tasks(Connection& connection, const std::vector<TaskId>& tasks) {
  connection.ask_all<Accepted>(Forget{tasks});
}

std::vector<AgentInfo> list_agents(Connection& connection) { return read_directory(connection).agents; }

Directory read_directory(Connection& connection) {
  Directory all;
  std::set<std::pair<std::string, Address>> seen;
  std::set<VolunteerKey> volunteers;
  std::set<std::string> blacklist;
  for (auto& [board, directory] : connection.ask_all<Directory>(WhoIsThere{})) {
    for (AgentInfo& agent : directory.agents) {
      if (seen.emplace(agent.name, agent.address).second) all.agents.push_back(std::move(agent));
    }
    for (VolunteerInfo& volunteer : directory.volunteers) {
      if (volunteers.emplace(volunteer.reputation.name, volunteer.instance).second)
        all.volunteers.push_back(std::move(volunteer));
    }
    blacklist.insert(directory.blacklist.begin(), directory.blacklist.end());
  }
  std::ranges::stable_sort(all.agents, {}, &AgentInfo::name);
  std::ranges::stable_sort(all.volunteers, {}, [](const VolunteerInfo& volunteer) { return volunteer.agent.name; });
  for (VolunteerInfo& volunteer : all.volunteers)
    volunteer.reputation.blacklisted = blacklist.contains(volunteer.reputation.name);
  all.blacklist.assign(blacklist.begin(), blacklist.end());
  return all;
}

QueueReport read_queue(Connection& connection, const QueueQuery& query) { return connection.ask<QueueReport>(query); }

std::vector<Account> list_accounts(Connection& connection) { return read_accounts(connection).accounts; }

Accounts read_accounts(Connection& connection) {
  Accounts latest;  // A board may be a heartbeat behind the others.
  for (auto& [board, answer] : connection.ask_all<Accounts>(Audit{})) {
    if (answer.settled >= latest.settled) latest = std::move(answer);
  }
  return latest;
}

bool has_ended(TaskStatus state) { return state != TaskStatus::waiting && state != TaskStatus::running; }

}  // namespace artel
