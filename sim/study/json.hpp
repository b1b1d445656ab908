#pragma once

#include <span>

#include "sim/study/report.hpp"

namespace artel::sim {

/// What `sim --json` prints. Scripts rely on its shape: add fields, and never rename or drop one.
std::string reports_json(std::uint64_t seed, std::span<const Report> reports);

}  // namespace artel::sim
