#pragma once

#include <set>

#include "agent/community/replica.hpp"
#include "agent/node/effects.hpp"

namespace artel {

// All that a seat knows of volunteers. It asks for their runs as for any other, and its agent's verifier answers.

/// None unless the rule is for volunteers.
Rare<Verification> verification_of(const Rule& rule);

/// Such a run is never reused: another task may ask for more certainty, or come after one of them is caught.
inline bool rests_on_volunteers(const RunEnded& ended) { return ended.vote && !ended.vote->trusted; }

/// Tells the community of those who have voted in this task and are on the blacklist.
void report_blacklisted(Replica& replica, const std::set<std::string>& blacklist);

}  // namespace artel
