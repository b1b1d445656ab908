#include "cli/full_disks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases.hpp"
#include "cli/sale.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

std::string name_full_agents(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  if (names.size() == 1)
    return fmt::format("the disk of {} is full or takes no writes; make room there", abridge(names));
  return fmt::format("the disks of {} are full or take no writes; make room there", abridge(names));
}

}  // namespace

std::string describe_full_board(const Follower& follower, const std::vector<AgentInfo>& agents) {
  if (follower.ending()) return {};
  if (!follower.write_problem().empty())
    return printable(follower.write_problem()) + "; the task goes on once it can write";
  const auto was_refused = [&](const AgentInfo& agent) {
    return std::ranges::count(agent.board_full_for, follower.task()) > 0;
  };
  return std::ranges::any_of(agents, was_refused) ? "the board's disk is full; the task goes on once it can write" : "";
}

std::string describe_full_agents(const Resources& needs, const std::vector<AgentInfo>& agents) {
  std::vector<std::string> full;
  for (const AgentInfo& agent : agents) {
    if (!satisfies(agent.resources, needs)) continue;
    if (!agent.disk_full) return {};
    full.push_back(agent.name);
  }
  return name_full_agents(full);
}

std::string describe_full_disks(const Follower& follower, const std::vector<RuleNeeds>& rules,
                                const std::vector<AgentInfo>& agents) {
  if (std::string board = describe_full_board(follower, agents); !board.empty()) return board;
  const Task& task = follower.view().task();
  const std::vector<AgentInfo> open = agents_open_to(task, follower.sale(), agents);
  for (const auto& [rule, needs] : rules) {
    if (std::string full = describe_full_agents(needs, open); !full.empty()) return full;
  }
  std::vector<std::string> members;
  for (const AgentInfo& agent : agents) {
    if (agent.disk_full && std::ranges::count(agent.tasks, follower.task()) > 0) members.push_back(agent.name);
  }
  return name_full_agents(members);
}

}  // namespace artel::cli
