#pragma once

#include <optional>
#include <vector>

#include "lib/task/task.hpp"

namespace artel {

/// What a run holds, and for how much longer.
struct Occupant {
  Resources needs;
  Duration time_left{};
  bool is_estimated = false;  // If not, the time is only a guess at the order in which runs end.
};

/// A run that cannot start yet, and that later ones must not delay.
struct ReservedRun {
  Resources needs;
  Duration ready_in{};
};

/// EASY backfilling: a later run may go first if it should be over by the time that the reserved one could start, or
/// leaves room for that one then. `length` is zero if it is not known.
bool may_backfill(const Resources& needs, Duration length, const ReservedRun& reserved, Resources free,
                  std::vector<Occupant> runs);

}  // namespace artel
