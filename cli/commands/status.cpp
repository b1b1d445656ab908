#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/deadline.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/queue.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/market/terms.hpp"

namespace artel::cli {
namespace {

std::string table_of(const Status& status) {
  const Progress& progress = status.progress;
  std::vector<Row> rows{{"id", to_string(status.summary.task)},
                        {"name", printable(status.summary.name)},
                        {"state", std::string(to_string(status.summary.state))}};
  if (!status.reason.empty()) rows.push_back({"reason", printable(status.reason)});
  if (!status.queue.ahead.empty()) rows.push_back({"ahead", describe_ahead(status.queue)});
  if (const std::string start = describe_start(status.queue); !start.empty()) rows.push_back({"starts", start});
  if (status.budget) rows.push_back({"budget", format_amount(*status.budget)});
  if (status.sale && status.sale->award) rows.push_back({"award", printable(market::describe_award(*status.sale))});
  rows.push_back(
      {"subtasks", fmt::format("{} of {} done ({} reused), {} running, {} failed, {} skipped", progress.done,
                               progress.total, progress.reused, progress.running, progress.failed, progress.skipped)});
  for (const LoopProgress& loop : progress.loops)
    rows.push_back({"loop over " + loop.variable, describe(loop, has_ended(status.summary.state))});
  rows.push_back({"members", progress.members.empty() ? "none" : abridge(progress.members)});
  rows.push_back({"reshuffles", std::to_string(progress.reshuffles)});
  rows.push_back({"elapsed", format_duration(status.summary.elapsed)});
  if (progress.forecast && !has_ended(status.summary.state)) {
    rows.push_back({"forecast", format_duration(*progress.forecast) + " in all"});
  }
  if (const std::string deadline = describe_deadline(status); !deadline.empty()) rows.push_back({"deadline", deadline});
  if (progress.useful_load) rows.push_back({"useful load", fmt::format("{:.0f}%", 100 * *progress.useful_load)});
  return tabulate(rows);
}

ExitCode status(const Arguments& arguments) {
  Client client(arguments);
  Follower follower(client.connection(), find_task(client.connection(), arguments.required("ID")));
  follower.catch_up();
  note_damage(follower);
  const Status status = follower.ending() ? follower.status()
                                          : status_among(follower, list_agents(client.connection()),
                                                         read_queue(client.connection(), {follower.task()}));
  if (arguments.has("--json")) {
    print_line(status_json(status));
  } else {
    print(table_of(status));
    for (const FaultyAgent& faulty : status.progress.faulty) note(describe(faulty));
    note_failures(follower, arguments);
  }
  return ExitCode::success;
}

}  // namespace

Subcommand status_command() {
  return {"status", "Show how far a task has come", "artel status last --json", {id_option(), json_option()}, status};
}

}  // namespace artel::cli
