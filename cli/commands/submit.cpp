#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/client/requests.hpp"
#include "lib/client/submit.hpp"

namespace artel::cli {
namespace {

ExitCode submit(const Arguments& arguments) {
  LoadedTask loaded = load_task(arguments);
  pool_file(arguments, Role::user);  // The local pool will not do: it has agents only during a run.
  Client client(arguments);
  const std::string lack = describe_misfit(loaded.task, rules_in_use(loaded.task), list_agents(client.connection()));
  if (!lack.empty()) note(fmt::format("warning: the task will wait, since {}", lack));
  const Summary posted = post(client.connection(), ship(client.connection(), std::move(loaded.task), loaded.folder));
  print_line(arguments.has("--json") ? summary_json(posted) : to_string(posted.task));
  return ExitCode::success;
}

}  // namespace

Subcommand submit_command() {
  return {"submit", "Post a task and print its id; it goes on without you",
          "id=$(artel submit task.yaml --set n=16 --pool lab/user.pool)", posting_options({json_option()}), submit};
}

}  // namespace artel::cli
