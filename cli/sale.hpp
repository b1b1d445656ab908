#pragma once

#include <string>
#include <vector>

#include "lib/client/follower.hpp"

// What the commands say of a task with a budget.
namespace artel::cli {

/// All of them if the task has no budget. Otherwise those of the cluster that it was sold to, with the tags it rents.
std::vector<AgentInfo> agents_open_to(const Task& task, const std::optional<market::Sale>& sale,
                                      std::vector<AgentInfo> agents);

/// What the pool lacks to go on with these rules of the task. Empty if nothing.
std::string describe_lack(const Task& task, const std::vector<RuleNeeds>& rules,
                          const std::optional<market::Sale>& sale, const std::vector<AgentInfo>& agents);

/// `awarded`, `outbid`, or why the bid is no offer.
std::string verdict_on(const market::Bid& bid, const Status& status);

/// Empty until a broker has decided.
std::string tabulate_bids(const Status& status);

}  // namespace artel::cli
