#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "lib/market/terms.hpp"

namespace artel::market {

enum class Policy : std::uint8_t { deadline, cost_per_work, benefit };
inline constexpr std::array<std::string_view, 3> policy_names{"deadline", "cost-per-work", "benefit"};

/// Whether it needs every task's offers to choose among the tasks.
constexpr bool compares_offers(Policy policy) { return policy == Policy::benefit; }

/// The greatest is sold first. `work` is in core-seconds, and `price` the cheapest offer's, if the policy compares
/// them.
inline double priority_of(Policy policy, const Terms& terms, double work, Amount price) {
  if (policy == Policy::deadline) return -to_seconds(terms.time_left.value_or(Duration::max()));
  const Amount gain = terms.budget - (compares_offers(policy) ? std::min(price, terms.budget) : 0);
  return static_cast<double>(gain) / std::max(work, 1e-6);
}

}  // namespace artel::market
