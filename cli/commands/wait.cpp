#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode wait(const Arguments& arguments) {
  const TimePoint began = Loop::now();
  const auto timeout = arguments.duration("--timeout", {}, duration_max);
  const bool json = arguments.has("--json");
  Client client(arguments);
  Connection& connection = client.connection();
  // However short the timeout, a task that has ended is reported as such.
  if (timeout) connection.give_up_at(began + std::max(*timeout, 2 * Connection::first_patience));
  const Summary summary = find_task(connection, arguments.required("ID"));
  connection.ride_out_outages(true);
  Follower follower(connection, summary);
  catch_up_with_warnings(follower, arguments);
  note_damage(follower);
  note_failures(follower, arguments);
  try {
    const DeferSignals until_bar_is_erased;
    if (timeout) connection.give_up_at(began + *timeout);
    follow(connection, follower, arguments);
    if (arguments.has("--pool")) suggest_retries(connection, follower);
  } catch (const TimedOut&) {
    if (json) print_line(status_json(follower.status()));
    throw TimedOut(fmt::format("timed out, and the task goes on: {}", describe_progress(follower.status())));
  }
  const Status status = follower.status();
  print_line(json ? status_json(status) : describe_ending(status));
  return exit_code_of(status.summary.state);
}

}  // namespace

Subcommand wait_command() {
  return {"wait",
          "Follow a task until it ends",
          "artel wait last --timeout 10m",
          {id_option(),
           {"--timeout", "DURATION", "Stop waiting after this long, and exit with 124"},
           verbose_option(),
           json_option()},
          wait};
}

}  // namespace artel::cli
