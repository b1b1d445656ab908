#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace artel {

/// Of reward or money, in millionths, so that shares add up exactly.
using Amount = std::uint64_t;
inline constexpr Amount amount_unit = 1'000'000;

/// The most that a user may name, in whole units. A double still tells its millionths apart.
inline constexpr double units_max = 1e9;

inline Amount to_amount(double units) {
  return static_cast<Amount>(std::llround(std::clamp(units, 0.0, units_max) * amount_unit));
}

}  // namespace artel
