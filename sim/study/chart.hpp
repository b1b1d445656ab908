#pragma once

#include <span>

#include "sim/study/report.hpp"

namespace artel::sim {

/// For each scheduler, where the cores' time went: in all, and as time passed.
std::string chart_svg(std::span<const Report> reports);

}  // namespace artel::sim
