#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/client/follower.hpp"

// How things are put to people. All of it is printable.
namespace artel::cli {

/// However many subtasks fail, this many are shown in full.
inline constexpr std::size_t failures_shown_max = 10;

/// `1 core`, `4 cores`.
std::string counted(std::size_t count, std::string_view noun);
/// `a, b, c and 17 more`.
std::string abridge(const std::vector<std::string>& names);

/// `4 cores, 2.0 GiB, tag ssd`.
std::string describe(const Resources& resources);
/// Each like `licence=2`.
std::vector<std::string> named_resources_of(const Resources& resources);
std::string describe_feature(const std::string& feature);
/// An engine or a secret that the pool lacks, or what it has of named resources. Empty unless these needs have such.
std::string describe_what_none_has(const Resources& needs, const std::vector<AgentInfo>& agents);
/// Those of `broker`, `provider` and `verifier` that it is.
std::vector<std::string> roles_hosted_by(const AgentInfo& agent);
std::string describe(const Vote& vote);
/// What work for volunteers waits on, as in "a verifier, ...". Empty for other work, or if nothing is lacking.
std::string describe_lack_of_volunteers(const Resources& needs, const std::vector<AgentInfo>& agents);
/// `3 from ann to bob`, or `4 (ann -4, bob +3, cat +1)`.
std::string describe(const std::vector<TaskEvent::Moved>& moves);
/// Several lines, with the end of its stderr.
std::string describe(const FailedSubtask& failed);
std::string describe(const FaultyAgent& faulty);
/// `12/40 done, about 3.1s left, 4 running on 2 agents`, the most telling first.
/// As in "round 12 of at most 500; the end is not yet known".
std::string describe(const LoopProgress& loop, bool has_task_ended);
/// Names the agents that might fit but yield to their owners. Empty if there are none.
std::string describe_withdrawn(Resources needs, const std::vector<AgentInfo>& agents);
std::string describe_progress(const Status& status);
/// The closing line of an ended task.
std::string describe_ending(const Status& status);
std::string describe_results(std::size_t count, const std::string& folder);

/// Why none of these agents can run one of these rules. Empty if each has an agent that fits.
std::string describe_misfit(const Task& task, const std::vector<RuleNeeds>& rules,
                            const std::vector<AgentInfo>& agents);

}  // namespace artel::cli
