#pragma once

#include <optional>

#include "lib/journal/departures.hpp"

namespace artel {

/// What a board last said of the pool, as in Notices.
struct PoolNews {
  std::optional<std::uint32_t> size;  // In agents.
  Departures departures;
  double share = 0;
};

}  // namespace artel
