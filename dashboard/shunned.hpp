#pragma once

#include <string>
#include <vector>

#include "lib/client/follower.hpp"

namespace artel::cli {

/// An agent that a task keeps some of its work from.
struct Shunned {
  std::string agent;
  std::string rule;
  std::string reason;
  std::string stderr_tail;
};

inline constexpr std::size_t shunned_max = 100;

/// Those that are faulty, that keep failing a rule, or that lack one of its absolute inputs: each once for a rule.
std::vector<Shunned> shunned_agents(const View& view);

}  // namespace artel::cli
