#pragma once

#include "board/invitations/task_queue.hpp"

namespace artel {

/// It takes time in proportion to the agents and, unless it is brief, to the tasks ahead.
QueueReport report_on_queue(const QueueQuery& query, const TaskQueue& queue, const AgentDirectory& directory,
                            TaskTable& tasks);

}  // namespace artel
