#pragma once

#include <string>

#include "cli/subcommand.hpp"
#include "lib/client/follower.hpp"
#include "lib/client/log_reader.hpp"

namespace artel::cli {

/// Follows a task to its end on stderr: its progress, losses, failures, the reshuffles that those caused, and why it
/// waits. With `logs`, it also shows what the commands print.
void follow(Connection& connection, Follower& follower, const Arguments& arguments, LogReader* logs = nullptr);

/// Reads all that the board has, and tells only of the runs that ended with a warning.
void catch_up_with_warnings(Follower& follower, const Arguments& arguments);

/// Tells of the failures that have been read so far.
void note_failures(const Follower& follower, const Arguments& arguments);

/// For a task that has ended on a shared pool: says so if a subtask failed on one agent, and another could have tried.
void suggest_retries(Connection& connection, const Follower& follower);

/// Warns if what has been read may lack events.
void note_damage(const Follower& follower);

/// With why an open task waits, and a forecast that counts on the agents which are free to join.
Status status_among(const Follower& follower, const std::vector<AgentInfo>& agents, QueueReport queue = {});

ExitCode exit_code_of(TaskStatus ending);

}  // namespace artel::cli
