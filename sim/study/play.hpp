#pragma once

#include <array>
#include <string_view>

#include "sim/study/record.hpp"
#include "sim/study/scenario.hpp"

namespace artel::sim {

inline constexpr std::array<std::string_view, 3> scheduler_names{"artel", "classic", "modern"};

/// Throws InputError if it would take too long to play under that scheduler.
void check_size(const Scenario& scenario, std::string_view scheduler);

/// Runs until every task has ended, or nothing is left to happen. Throws Violation if a promise is broken.
Record play(const Scenario& scenario, std::string_view scheduler, std::uint64_t seed);

}  // namespace artel::sim
