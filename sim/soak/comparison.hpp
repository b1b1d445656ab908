#pragma once

#include <functional>
#include <string>

#include "sim/soak/schedule.hpp"

namespace artel::sim {

/// Checks promise 8: it runs one task on a healthy pool, and again with a bad machine added. That may cost no more than
/// it takes to find the machine out.
Verdict run_comparison(std::uint64_t seed, const std::function<void(const std::string& line)>& print);

}  // namespace artel::sim
