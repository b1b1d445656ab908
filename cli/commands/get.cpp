#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/posting.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode get_named(const Arguments& arguments, Client& client, const Summary& summary, const std::string& folder) {
  Follower follower(client.connection(), summary);
  follower.catch_up();
  const Delivery delivery = report_delivery(
      get_files(client.connection(), follower, arguments.all("PATH"), client.local_stores(), folder), folder);
  if (follower.view().loops().settled().forgotten > 0)
    note("the files of a loop's early rounds are gone, but for those that it keeps");
  print_line(arguments.has("--json")
                 ? results_json(summary, folder, delivery)
                 : fmt::format("{} in {}", counted(delivery.results.size(), "file"), printable(folder)));
  return ExitCode::success;
}

ExitCode get(const Arguments& arguments) {
  const std::string folder = output_folder(arguments);
  Client client(arguments);
  Connection& connection = client.connection();
  const Summary summary = find_task(connection, arguments.required("ID"));
  if (arguments.has("PATH")) return get_named(arguments, client, summary, folder);
  if (!has_ended(summary.state)) {
    throw InputError(
        fmt::format("the task is still {}; name the files to get, or see it to its end with `artel wait {}`, after "
                    "`artel close` if it is open",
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
          "Download an ended task's results, or named files of any task, replacing namesakes",
          "artel get last -o out",
          {id_option(),
           {.name = "PATH", .help = "A file, folder or glob of the task, in place of its results", .repeats = true},
           output_option(),
           json_option()},
          get};
}

}  // namespace artel::cli
