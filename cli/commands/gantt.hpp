#pragma once

#include "cli/timetable.hpp"

namespace artel::cli {

/// An SVG document, with a band for each node in use, and in it a row for each subtask that runs beside others.
std::string gantt_chart(const Timetable& timetable);

}  // namespace artel::cli
