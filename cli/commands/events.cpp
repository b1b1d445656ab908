#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::string event_line(const TaskEvent& event) {
  std::string line = fmt::format("{:9.3f}  {:<11}", to_seconds(event.time), event.event);
  for (const std::string& part : {event.agent, event.subtask, event.reason}) {
    if (!part.empty()) line += "  " + printable(part);
  }
  if (!event.by.empty()) line += "  (says " + printable(event.by) + ")";
  if (!event.moved.empty()) line += "  moved " + describe(event.moved);
  return line.erase(line.find_last_not_of(' ') + 1);
}

ExitCode events(const Arguments& arguments) {
  const bool follows = arguments.has("--follow");
  const auto format = arguments.has("--json") ? event_json : event_line;
  Client client(arguments);
  const Summary summary = find_task(client.connection(), arguments.required("ID"));
  client.connection().ride_out_outages(follows);
  Follower follower(client.connection(), summary);
  while (!follower.ending() && (follows || !follower.is_caught_up())) {
    std::string lines;
    for (const TaskEvent& event : follower.read()) lines += format(event) + "\n";
    print(lines);
  }
  note_damage(follower);
  return ExitCode::success;
}

}  // namespace

Subcommand events_command() {
  return {"events",
          "Print what has happened to a task, a line for each event",
          "artel events last -f",
          {id_option(), {"--follow", "", "Go on printing until the task ends", "-f"}, json_option()},
          events};
}

}  // namespace artel::cli
