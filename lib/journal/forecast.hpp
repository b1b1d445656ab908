#pragma once

#include <optional>

#include "lib/journal/view.hpp"

// Each of these takes time in proportion to the graph.
namespace artel {

/// The work that each subtask has left at `now`: zero unless it is needed, and a guess where nothing is known.
Table<SubtaskId, Duration> remaining_work(const View& view, Duration now);

/// The longer of the critical path and of all the work spread over the live cores. None while no time is known, or no
/// core is there.
std::optional<Duration> time_to_finish(const View& view, Duration now);

}  // namespace artel
