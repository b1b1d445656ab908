#include "lib/market/policy.hpp"

#include <algorithm>

namespace artel::market {

double priority_of(Policy policy, const Terms& terms, double work, Amount price) {
  if (policy == Policy::deadline) return -to_seconds(terms.time_left.value_or(Duration::max()));
  const Amount gain = terms.budget - (compares_offers(policy) ? std::min(price, terms.budget) : 0);
  return static_cast<double>(gain) / std::max(work, 1e-6);
}

}  // namespace artel::market
