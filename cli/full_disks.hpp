#pragma once

#include <string>
#include <vector>

#include "lib/client/follower.hpp"

// Which full disks hold an open task up. Each text is printable, and empty if none does.
namespace artel::cli {

std::string describe_full_board(const Follower& follower, const std::vector<AgentInfo>& agents);

/// If the disk of every agent that fits these needs is full.
std::string describe_full_agents(const Resources& needs, const std::vector<AgentInfo>& agents);

/// The board's, or else those of the agents that one of these rules needs, or else those of the task's members.
std::string describe_full_disks(const Follower& follower, const std::vector<RuleNeeds>& rules,
                                const std::vector<AgentInfo>& agents);

}  // namespace artel::cli
