#pragma once

#include <string>
#include <vector>

#include "lib/journal/roster.hpp"

// A community's agents, sorted by name. A name stands once for each agent that has it.
namespace artel {

std::vector<std::string> live_members(const Roster& roster);
/// Seats of one name count as one agent, which came back or was restarted, unless they were held at the same time.
std::vector<std::string> all_who_took_part(const Roster& roster);

}  // namespace artel
