#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/client/follower.hpp"

namespace artel::cli {

/// Improves the forecast of an open task with the agents that are free to join and the cores that it is due, and finds
/// what the whole pool could do.
void consider_pool(Status& status, const View& view, const std::vector<AgentInfo>& agents);

/// What these agents will make of a task on which nobody has worked yet.
Status forecast_posting(const Summary& posted, const std::shared_ptr<const Graph>& graph,
                        const std::vector<AgentInfo>& agents, QueueReport queue);

/// `unknown`, `on track`, `at risk`, `cannot be met`, `met` or `missed`. Empty if the task has no deadline, or has
/// ended without being done.
std::string_view outlook_of(const Status& status);

/// `10m00s, cannot be met: ...`. Empty as above.
std::string describe_deadline(const Status& status);

/// Tells the user what to expect of a task that has just been posted.
void note_forecast(const Status& status);

}  // namespace artel::cli
