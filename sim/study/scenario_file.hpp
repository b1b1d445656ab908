#pragma once

#include <filesystem>

#include "sim/study/scenario.hpp"

namespace artel::sim {

/// The seed draws each subtask's work within its `spread`. Throws InputError, as `file:line: cause; what to do`.
Scenario load_scenario(const std::filesystem::path& path, std::uint64_t seed);

}  // namespace artel::sim
