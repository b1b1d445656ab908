#pragma once

#include <algorithm>

#include "lib/task/task.hpp"

namespace artel {

/// What a seat brings to its community.
struct Offer {
  Resources resources;
  double speed = 1;
  double bytes_per_second = 100e6;
  std::vector<RuleId> declined;  // Their runs would outlast its time limit. Sorted.

  double power() const { return resources.cores * speed; }
  Duration time_for(Duration work) const { return from_seconds(to_seconds(work) / speed); }
  ARTEL_FIELDS(resources, speed, bytes_per_second, declined)
};

/// Rates are rough, so only such a gap calls for more than a new plan. No link needs to be better than the default.
inline bool is_far_slower_link(double rate, double other) {
  return 8 * rate < std::min(other, Offer{}.bytes_per_second);
}

inline bool is_far_slower(const Offer& one, const Offer& other) {
  return 3 * one.speed < other.speed || is_far_slower_link(one.bytes_per_second, other.bytes_per_second);
}

/// What a hop between two nodes costs, however little crosses.
inline constexpr Duration hop_latency = 1ms;

/// A transfer takes up two links, even where it hides behind other work, so its time counts this often.
inline constexpr int transfer_price = 2;

/// The slower link sets the pace.
inline Duration transfer_time(std::uint64_t bytes, const Offer& from, const Offer& to) {
  return hop_latency + from_seconds(static_cast<double>(bytes) / std::min(from.bytes_per_second, to.bytes_per_second));
}

/// How many subtasks with these needs the offer could run at once.
inline std::uint32_t slots_for(const Resources& needs, const Resources& offer) {
  if (!satisfies(offer, needs)) return 0;
  std::uint64_t slots = offer.cores / std::max(needs.cores, 1U);
  if (needs.memory > 0) slots = std::min(slots, offer.memory / needs.memory);
  if (needs.gpus > 0) slots = std::min<std::uint64_t>(slots, offer.gpus / needs.gpus);
  for (const auto& [name, count] : needs.named)
    slots = std::min<std::uint64_t>(slots, offer.count_of(name) / std::max(count, 1U));
  return static_cast<std::uint32_t>(slots);
}

/// A subtask that needs half of the memory takes half of the cores out of play too.
inline std::uint32_t cores_taken(const Resources& needs, const Resources& offer) {
  const std::uint32_t wanted = std::clamp(needs.cores, 1U, std::max(offer.cores, 1U));
  const std::uint32_t slots = std::max(slots_for(needs, offer), 1U);
  return slots == offer.cores / wanted ? wanted : offer.cores / slots;
}

}  // namespace artel
