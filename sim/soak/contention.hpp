#pragma once

#include "sim/soak/schedule.hpp"

namespace artel::sim {

/// Promise 10. A flood of tasks that never ends keeps an uneven pool full. One task that may be wide, or need something
/// scarce, must then start within a few runs' time, and end. It is another user's, or has a higher priority.
Verdict run_contention(std::uint64_t seed, const std::function<void(const std::string& line)>& print);

}  // namespace artel::sim
