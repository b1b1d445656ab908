#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::string table_of(const std::vector<AgentInfo>& agents) {
  std::vector<Row> rows{{"NAME", "MODE", "CORES", "MEMORY", "GPUS", "SPEED", "ADDRESS", "TAGS"}};
  for (const AgentInfo& agent : agents) {
    const Resources& has = agent.resources;
    rows.push_back({printable(agent.name), std::string(to_string(agent.mode)), std::to_string(has.cores),
                    format_size(has.memory), std::to_string(has.gpus), fmt::format("{:.2f}", agent.speed),
                    printable(agent.address), abridge(has.tags)});
  }
  return tabulate(rows);
}

ExitCode nodes(const Arguments& arguments) {
  const std::vector<AgentInfo> agents = list_agents(Client(arguments).connection());
  print(arguments.has("--json") ? nodes_json(agents) + "\n" : table_of(agents));
  return ExitCode::success;
}

}  // namespace

Subcommand nodes_command() {
  return {"nodes", "List the agents that are present", "artel nodes --pool lab/user.pool", {json_option()}, nodes};
}

}  // namespace artel::cli
