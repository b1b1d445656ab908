#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/deadline.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/posting.hpp"
#include "cli/sale.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"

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

ExitCode submit(const Arguments& arguments) {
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
          "id=$(artel submit task.yaml --set n=16 --pool lab/user.pool)", posting_options({json_option()}), submit};
}

}  // namespace artel::cli
