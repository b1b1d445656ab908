#include "lib/trust/credibility.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace artel::trust {

double credibility_after(std::uint64_t checks_passed, const Policy& policy) {
  const double share = policy.saboteurs;
  if (checks_passed == 0) return 1 - share;
  // Beyond this, the difference from 1 would be lost to rounding.
  const double checks = std::min(static_cast<double>(checks_passed), 1e9);
  return 1 - (policy.saboteurs_return ? share / checks : share / ((1 - share) * checks * std::numbers::e));
}

std::size_t newcomers_needed(double error, const Policy& policy) {
  const double count = std::log(odds_of(1 - error)) / std::log(odds_of(credibility_after(0, policy)));
  return static_cast<std::size_t>(std::max(std::ceil(count), 1.0));
}

}  // namespace artel::trust
