#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/deadline.hpp"
#include "cli/json.hpp"
#include "cli/open_tasks.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/posting.hpp"
#include "cli/sale.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"
#include "lib/task/limits.hpp"

namespace artel::cli {
namespace {

/// An interrupted user would never learn the task's id, so it must not stay.
Summary post_or_cancel(Connection& connection, const Submission& submission) try {
  return post(connection, submission);
} catch (const Interrupted&) {
  cancel_interrupted(connection, submission);
  throw;
}

/// Only a forecast needs it, and a board that has just gone must not keep the id from the user.
QueueReport posted_queue(Connection& connection, const Submission& submission) try {
  return submission.posting.is_estimated ? read_queue(connection, {.task = submission.posting.task, .is_brief = true})
                                         : QueueReport{};
} catch (const ConnectionError&) {
  return {};
}

ExitCode submit_open(const Arguments& arguments) {
  const Duration idle_limit = arguments.duration("--idle", 1s, duration_max).value_or(idle_limit_default);
  const bool has_subtasks = arguments.has("TASK") || arguments.has("COMMAND");
  LoadedTask loaded = has_subtasks ? load_task(arguments) : LoadedTask{{.name = "open"}};
  loaded.task.fail_fast = arguments.has("--fail-fast");
  loaded.task.priority = arguments.integer("--priority", -priority_max, priority_max).value_or(loaded.task.priority);
  require_fit_for_an_open_task(loaded.task);
  pool_file(arguments, Role::user);
  Client client(arguments);
  const DeferSignals until_the_id_is_out;
  const Summary posted = post_open_task(client.connection(), loaded.task, idle_limit);
  try {
    if (has_subtasks) send_batch(client.connection(), posted, [&](BatchWriter& writer) { stage_task(writer, loaded); });
  } catch (...) {
    cancel_task(client.connection(), posted.task);  // Its user would never learn its id.
    throw;
  }
  Follower follower(client.connection(), posted);
  follower.catch_up();
  print_line(arguments.has("--json") ? posting_json(follower.status()) : to_string(posted.task));
  return ExitCode::success;
}

ExitCode submit(const Arguments& arguments) {
  if (arguments.has("--open")) return submit_open(arguments);
  if (arguments.has("--idle")) throw InputError("--idle is for an open task; add --open");
  LoadedTask loaded = load_task(arguments);
  pool_file(arguments, Role::user);  // The local pool will not do: it has agents only during a run.
  Client client(arguments);
  const std::vector<AgentInfo> agents = list_agents(client.connection());
  const std::string lack = describe_lack(loaded.task, needs_in_use(loaded.task), {}, agents);
  if (!lack.empty()) note(fmt::format("warning: the task will wait, since {}", lack));
  const Submission submission = ship(client.connection(), std::move(loaded.task), loaded.folder);
  const DeferSignals until_the_id_is_out;
  const Summary posted = post_or_cancel(client.connection(), submission);
  const Status status =
      forecast_posting(posted, submission.graph, agents, posted_queue(client.connection(), submission));
  print_line(arguments.has("--json") ? posting_json(status) : to_string(status.summary.task));
  note_forecast(status);
  return ExitCode::success;
}

}  // namespace

Subcommand submit_command() {
  return {"submit", "Post a task and print its id; it goes on without you",
          "id=$(artel submit task.yaml --set n=16 --pool lab/user.pool)",
          posting_options(
              {{.name = "--open", .help = "Let `artel add` add to it, until `artel close`; TASK may be left out"},
               {"--idle", "DURATION", "Close an open task that has had nothing to do for so long (default: 24h)"},
               json_option()}),
          submit};
}

}  // namespace artel::cli
