#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// The work that stands, by the name of the agent that did it. Runs that were lost, displaced or reused count for
/// nobody.
std::vector<Share> shares_of_work(const Replica& replica);

}  // namespace artel
