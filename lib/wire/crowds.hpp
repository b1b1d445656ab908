#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace artel {

/// How many heartbeats a member of so large a community takes where a few take one: to ping, to report to the boards,
/// and to be missed. News takes longer in a crowd, and a wrong verdict there costs every member something.
inline std::uint32_t beats_per_round(std::size_t members) {
  constexpr std::size_t members_at_full_rate = 32;
  return std::max(static_cast<std::uint32_t>(std::bit_width(members / members_at_full_rate)), 1U);
}

}  // namespace artel
