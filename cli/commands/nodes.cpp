#include <fmt/format.h>

#include <set>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/node_facts.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::string table_of(const std::vector<AgentInfo>& agents) {
  std::vector<Row> rows{
      {"NAME", "MODE", "CORES", "MEMORY", "GPUS", "SPEED", "DISK", "RELEASE", "ROLES", "ADDRESS", "TAGS"}};
  for (const AgentInfo& agent : agents) {
    const Resources& has = agent.resources;
    const std::string roles = fmt::to_string(fmt::join(roles_hosted_by(agent), ","));
    std::vector<std::string> tags = named_resources_of(has);
    tags.insert(tags.begin(), has.tags.begin(), has.tags.end());
    rows.push_back({printable(agent.name), std::string(to_string(agent.mode)), std::to_string(has.cores),
                    format_size(has.memory), std::to_string(has.gpus), fmt::format("{:.2f}", agent.speed),
                    fmt::format("{} of {}", format_size(agent.disk_used), format_size(agent.disk_budget)),
                    printable(agent.release), roles.empty() ? "-" : roles, printable(address_in_use(agent)),
                    abridge(tags)});
  }
  return tabulate(rows);
}

std::string volunteers_table(const Directory& directory) {
  std::vector<Row> rows{{"VOLUNTEER", "MODE", "CORES", "SPEED", "CREDENTIAL", "CHECKS", "CREDIBILITY"}};
  std::set<std::string> absent(directory.blacklist.begin(), directory.blacklist.end());
  for (const auto& [instance, agent, reputation] : directory.volunteers) {
    absent.erase(reputation.name);
    rows.push_back({printable(agent.name), std::string(to_string(agent.mode)), std::to_string(agent.resources.cores),
                    fmt::format("{:.2f}", agent.speed), printable(reputation.name),
                    std::to_string(reputation.checks_passed),
                    reputation.blacklisted ? "blacklisted" : fmt::format("{:.5f}", reputation.credibility)});
  }
  for (const std::string& name : absent) rows.push_back({"-", "absent", "-", "-", printable(name), "-", "blacklisted"});
  return rows.size() > 1 ? "\n" + tabulate(rows) : "";
}

ExitCode nodes(const Arguments& arguments) {
  const Directory directory = read_directory(Client(arguments).connection());
  if (arguments.has("--json")) {
    print_line(nodes_json(directory));
    return ExitCode::success;
  }
  print(table_of(directory.agents) + volunteers_table(directory));
  for (const AgentInfo& agent : directory.agents) {
    if (const std::string cause = why_no_cores(agent); !cause.empty())
      note(printable(fmt::format("{} offers no cores: {}", agent.name, cause)));
  }
  return ExitCode::success;
}

}  // namespace

Subcommand nodes_command() {
  return {"nodes",
          "List the agents and volunteers that are present",
          "artel nodes --pool lab/user.pool",
          {json_option()},
          nodes};
}

}  // namespace artel::cli
