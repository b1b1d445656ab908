#include "cli/node_facts.hpp"

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/net/address.hpp"

namespace artel::cli {

std::string address_in_use(const AgentInfo& agent) try {
  const std::vector<HostPort> places = parse_endpoints(agent.address).places;
  const auto used = std::ranges::find(places, agent.seen_at, &HostPort::host);
  return used == places.end() ? agent.seen_at : to_address(*used);
} catch (const InputError&) {
  return agent.seen_at;
}

std::string why_no_cores(const AgentInfo& agent) {
  if (!agent.withdrawing.empty()) return "it " + agent.withdrawing;
  if (agent.disk_full) return "its disk is full";
  if (agent.resources.cores > 0) return {};
  return agent.resources.volunteers ? "it verifies for volunteers, and none offers a core" : "it has --cores 0";
}

}  // namespace artel::cli
