#pragma once

#include <span>
#include <vector>

#include "board/agent_directory.hpp"

namespace artel {

using Audience = std::vector<const AgentDirectory::Present*>;

/// Who is told of these notices unasked. In a large pool that is a sample of the agents that could answer each, so that
/// neither an agent's traffic nor the cost of a posting grows with the pool. The others hear with their next report.
Audience audience_for(std::span<const Notice> notices, const AgentDirectory& directory);

}  // namespace artel
