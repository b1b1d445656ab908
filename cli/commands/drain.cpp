#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

ExitCode drain(const Arguments& arguments) {
  const std::string name = arguments.required("AGENT");
  Client client(arguments);
  Drain draining;
  for (auto& [board, answer] : client.connection().ask_all<Drain>(Drain{name})) {
    if (answer.instances.size() <= draining.instances.size()) continue;
    draining = std::move(answer);
    client.connection().turn_to(board);
  }
  if (draining.instances.empty()) {
    throw InputError(fmt::format("no agent named '{}' is present; see `artel nodes`", printable(name)));
  }
  const std::size_t count = draining.instances.size();
  const std::string who = (count > 1 ? counted(count, "agent") + " named " : "") + printable(name);
  if (!arguments.has("--wait")) {
    print_line("draining " + who);
    return ExitCode::success;
  }
  while (!draining.instances.empty()) draining = client.connection().ask<Drain>(draining);
  print_line("drained " + who);
  return ExitCode::success;
}

}  // namespace

Subcommand drain_command() {
  return {"drain",
          "Make an agent hand over its work and files, and leave",
          "artel drain ann --wait",
          {{.name = "AGENT", .help = "Its name, as `nodes` shows it", .required = true},
           {.name = "--wait", .help = "Return only once it is gone"}},
          drain};
}

}  // namespace artel::cli
