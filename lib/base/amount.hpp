#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

namespace artel {

/// Of reward or money, in millionths, so that shares add up exactly.
using Amount = std::uint64_t;
inline constexpr Amount amount_unit = 1'000'000;

/// The most that a user may name, in whole units. A double still tells its millionths apart.
inline constexpr double units_max = 1e9;

inline Amount to_amount(double units) {
  return static_cast<Amount>(std::llround(std::clamp(units, 0.0, units_max) * amount_unit));
}

inline double units_of(Amount amount) { return static_cast<double>(amount) / amount_unit; }

/// Of millionths. It stops far above any budget, and below an overflow.
inline Amount round_amount(long double amount) {
  return static_cast<Amount>(std::llround(std::clamp(amount, 0.0L, 1e18L)));
}

/// In whole units: exact, with no zeros at the end.
inline std::string format_amount(Amount amount) {
  std::string fraction = std::to_string(amount_unit + (amount % amount_unit)).substr(1);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return std::to_string(amount / amount_unit) + (fraction.empty() ? "" : "." + fraction);
}

}  // namespace artel
