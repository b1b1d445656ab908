#pragma once

#include "lib/market/sale.hpp"

namespace artel::market {

/// What a user asks, as it stands at one moment.
struct Terms {
  Amount budget = 0;
  std::optional<Duration> time_left;

  bool are_met_by(const Bid& bid) const {
    return bid.hindrance.empty() && bid.price <= budget && (!time_left || bid.takes <= *time_left);
  }
};

Terms terms_at(Duration age, Amount budget, std::optional<Duration> deadline);

/// The offers, cheapest first; then the misses, by how much of the budget or the time they lack.
bool is_better(const Bid& one, const Bid& other, const Terms& terms);

/// `costs 45, over the budget of 30`. Empty for an offer.
std::string describe_miss(const Bid& bid, const Terms& terms);

/// `to cluster east of provider acme for 30, to end by 12.5s`. The sale must have an award.
std::string describe_award(const Sale& sale);

/// Why no cluster could quote for the task, and what to do. Empty if one could.
std::string why_unquotable(const Task& task);

/// What is left to ask of a node once these tags are rented.
void waive(const std::vector<std::string>& rented, Resources& needs);

}  // namespace artel::market
