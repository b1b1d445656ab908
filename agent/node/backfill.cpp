#include "agent/node/backfill.hpp"

#include <algorithm>

namespace artel {

bool may_backfill(const Resources& needs, Duration length, const ReservedRun& reserved, Resources free,
                  std::vector<Occupant> runs) {
  std::ranges::sort(runs, {}, &Occupant::time_left);
  Duration start = reserved.ready_in;
  bool is_start_known = true;
  // Estimates are rough, so ends that lie close together count as one.
  const auto by_the_start = [&start] { return start + (start / 10) + 10ms; };
  for (const Occupant& run : runs) {
    if (!satisfies(free, reserved.needs)) {
      start = std::max(start, run.time_left);
      is_start_known = is_start_known && run.is_estimated;
    } else if (!run.is_estimated || run.time_left > by_the_start()) {
      continue;
    }
    free.add(run.needs);
  }
  if (!satisfies(free, reserved.needs) || (is_start_known && length > 0s && length <= by_the_start())) return true;
  free.take(reserved.needs);
  return satisfies(free, needs);
}

}  // namespace artel
