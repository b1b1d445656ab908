#pragma once

#include "agent/community/effects.hpp"

namespace artel {

struct AgentConfig {
  std::string name;
  Address address;  // Where the others can dial it.
  Address board;
  Resources resources;
  double speed = 1;
  Timing timing;
  std::uint64_t seed = 0;  // Differs at each start.
};

/// All that an agent decides. It does no I/O.
class Agent {
 public:
  explicit Agent(AgentConfig config);
  AgentEffects handle(AgentEvent event, TimePoint now);
};

}  // namespace artel
