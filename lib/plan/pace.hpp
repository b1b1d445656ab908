#pragma once

#include "lib/plan/demand.hpp"
#include "lib/plan/outlook.hpp"

namespace artel {

/// How many cores a task should hold.
struct Pace {
  std::uint32_t cores = 0;
  std::uint32_t needed = cores;  // With the pool to itself.
  bool unhurried = false;        // More would end it sooner, but its deadline does not ask for that.
  bool hopeless = false;         // No number of cores would meet its deadline.
};

/// The fewest cores that meet the deadline with a margin, or else the fewest that end the task soonest. `held` is the
/// last unhurried answer, or zero: it stands until it is clearly too few or too many.
Pace pace_for(const Outlook& outlook, std::span<const Offer> offers, std::optional<Duration> deadline, Duration now,
              std::uint32_t held);

/// In a busy pool, a core that idles now is missed later, and one that a task leaves waiting is missed by another. So a
/// task holds its `share` of the cores, and more only if it would keep them at work.
Pace pace_in_a_busy_pool(const Outlook& outlook, std::span<const Offer> offers, Pace alone, double share);

/// Cuts a demand down to a pace, but never below what one subtask needs.
void keep_to(const Pace& pace, Demand& demand);

/// What a task is posted with. If its subtasks have estimates, that is no more than its pace asks for at speed 1.
Demand demand_of(const Graph& graph);

}  // namespace artel
