#pragma once

#include <span>

#include "lib/graph/graph.hpp"
#include "lib/market/sale.hpp"

namespace artel::market {

struct Quote {
  Bid bid;  // With no names, and at the machines' own prices.
  Booking booking;
};

/// When these machines would end the task behind their queues, and at what cost. Independent subtasks go by MAX-MIN:
/// the longest first, each to the machine where it ends soonest. Coupled ones go by the planner, or if they are too
/// many for it, by MAX-MIN one level after another. A tag that no machine has is rented if it is `rentable`.
Quote quote(const Graph& graph, std::span<const Machine> machines, const std::vector<std::string>& rentable = {});

/// Puts an allotment at the end of a machine's queue. The machine has `worked` on it so far, and now holds `cores_held`
/// for it: one that has overrun is taken to need as long again as it has overrun.
void enqueue(Machine& machine, const Allotment& allotment, Duration worked = {}, std::uint32_t cores_held = 0);

/// Shares the allotment of a machine that is gone among the rest.
void share_out(std::span<Machine> machines, const Allotment& allotment);

/// What a provider promises for work that its schedule ends in so long: a late task is not paid for, estimates are
/// rough, and a community takes a moment to form.
inline Duration with_margin(Duration takes) { return takes + (takes / 10) + 500ms; }

}  // namespace artel::market
