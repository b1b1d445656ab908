#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

ExitCode cancel(const Arguments& arguments) {
  Client client(arguments);
  const Summary ended = cancel_task(client.connection(), find_task(client.connection(), arguments.required("ID")).task);
  const std::string title = fmt::format("{} ({})", printable(ended.name), to_string(ended.task));
  if (arguments.has("--json")) {
    print_line(summary_json(ended));
  } else if (ended.state == TaskStatus::cancelled) {
    print_line("cancelled " + title);
  } else {
    print_line(fmt::format("{} had already ended: {}", title, to_string(ended.state)));
  }
  return ExitCode::success;
}

}  // namespace

Subcommand cancel_command() {
  return {"cancel", "End a task and stop its commands", "artel cancel 3fa9", {id_option(), json_option()}, cancel};
}

}  // namespace artel::cli
