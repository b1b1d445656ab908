#pragma once

#include "cli/explanation.hpp"

// What holds up a task as a whole.
namespace artel::cli {

/// Puts what the whole task waits for among the findings about `wanted`: a sale, room on a board, or its turn.
void add_waits_of_task(std::vector<Finding>& findings, const std::string& wanted, const Follower& follower,
                       const std::vector<AgentInfo>& agents, const QueueReport& queue);

/// The most telling reason why an open task goes no faster, as in "it waits for cores, ...". Empty if it has none.
std::string describe_waiting(const Status& status, const Explainer& explainer);

}  // namespace artel::cli
