#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/posting.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode get(const Arguments& arguments) {
  const std::string folder = output_folder(arguments);
  Client client(arguments);
  Connection& connection = client.connection();
  const Summary summary = find_task(connection, arguments.required("ID"));
  if (!has_ended(summary.state)) {
    throw InputError(fmt::format("the task is still {}; see it to its end with `artel wait {}`",
                                 to_string(summary.state), to_string(summary.task)));
  }
  Follower follower(connection, summary);
  while (!follower.ending()) follower.read();
  const Delivery delivery = deliver_results(connection, follower, folder);
  if (summary.state != TaskStatus::done) note(describe_ending(follower.status()));
  print_line(arguments.has("--json") ? results_json(summary, folder, delivery)
                                     : describe_results(delivery.results.size(), folder));
  return exit_code_of(summary.state);
}

}  // namespace

Subcommand get_command() {
  return {"get",
          "Download the results of an ended task, replacing files of the same name",
          "artel get last -o out",
          {id_option(), output_option(), json_option()},
          get};
}

}  // namespace artel::cli
