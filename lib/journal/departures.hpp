#pragma once

#include <vector>

#include "lib/base/fields.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// The agents that a board has seen go, for whatever reason.
struct Departures {
  Duration span{};             // The list is whole for this long back.
  std::vector<Duration> ages;  // How long ago each went.

  ARTEL_FIELDS(span, ages)
};

}  // namespace artel
