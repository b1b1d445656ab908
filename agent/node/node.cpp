#include "agent/node/node.hpp"

namespace artel {

Offer Node::offer(std::uint32_t count) const {
  Offer offer{config.resources, speed_meter.speed(), link.bytes_per_second()};
  offer.resources.cores = count;
  return offer;
}

std::uint32_t Node::cores_for(TaskId task, std::optional<Duration> grain) const {
  if (disk_full || withdrawing) return 0;
  // In a quiet pool some other agent is free already.
  const bool is_busy = !pool.entitlements.empty() && pool.entitlements.begin()->second.share > 0;
  const std::uint32_t spare =
      std::max({cores.unseated(), cores.lendable(grain), is_busy ? cores.lendable_ahead(grain, clock.now) : 0});
  return spare - std::min(spare, cores.reserved_against(task, grain, clock.now));
}

void Node::ran(Duration work, Duration took, bool is_confirmed) {
  speed_meter.ran(work, took, is_confirmed, clock.now);
  if (work >= SpeedMeter::telling_time) load_index.observe(to_seconds(took) * config.speed / to_seconds(work));
}

bool Node::is_outlasted_by(std::optional<Duration> work) const {
  if (!runs_end || withdrawing) return false;
  return to_seconds(work.value_or(0s)) > to_seconds(*runs_end - clock.now) * speed_meter.speed();
}

}  // namespace artel
