#pragma once

#include <optional>

#include "lib/journal/view.hpp"
#include "lib/plan/outlook.hpp"

// Each of these takes time in proportion to the graph.
namespace artel {

/// The work that each subtask has left at `now`: zero unless it is needed, and a guess where nothing is known.
Table<SubtaskId, Duration> remaining_work(const View& view, Duration now);

/// The longer of the critical path and of all the work spread over the live cores. None while no time is known, or no
/// core is there.
std::optional<Duration> time_to_finish(const View& view, Duration now);

/// None unless there is a time to rely on for every subtask that is left, and the graph will grow no more.
std::optional<Outlook> firm_outlook(const View& view, Duration now);
/// With guesses where there is none. None while no time is known at all.
std::optional<Outlook> rough_outlook(const View& view, Duration now);

/// Those of the live members, fastest first: the order in which a community keeps them.
std::vector<Offer> offers_of_members(const View& view);
/// The cores that the wanted notice finds enough for the deadline, or zero.
std::uint32_t unhurried_cores(const View& view);

}  // namespace artel
