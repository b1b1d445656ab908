#pragma once

#include <string>
#include <vector>

#include "lib/client/connection.hpp"

namespace artel {

/// A listing names no more than this many of the newest tasks.
inline constexpr std::uint32_t listed_tasks_max = 10'000;

/// Newest first.
std::vector<Summary> list_tasks(Connection& connection, std::uint32_t most = listed_tasks_max);

/// The task that an id, its prefix or `last` stands for. Throws InputError unless there is exactly one, and
/// turns the connection to the board that knows it best.
Summary find_task(Connection& connection, const std::string& id);

/// The task has ended when this returns, though perhaps earlier and in another way.
Summary cancel_task(Connection& connection, TaskId task);

/// They must have ended. Returns once their files are deleted, on each board that answers.
void forget_tasks(Connection& connection, const std::vector<TaskId>& tasks);

std::vector<AgentInfo> list_agents(Connection& connection);
/// The same, with the volunteers and the blacklist.
Directory read_directory(Connection& connection);

QueueReport read_queue(Connection& connection, const QueueQuery& query);

std::vector<Account> list_accounts(Connection& connection);
/// The same, with the users' recent use.
Accounts read_accounts(Connection& connection);

bool has_ended(TaskStatus state);

}  // namespace artel
