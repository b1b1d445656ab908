#include "agent/community/node.hpp"

namespace artel {

Offer Node::offer(std::uint32_t cores) const {
  Offer offer{config.resources, gauge.speed(), gauge.bytes_per_second()};
  offer.resources.cores = cores;
  return offer;
}

std::uint32_t Node::unseated_cores() const {
  std::uint32_t unseated = config.resources.cores;
  for (const auto& [seat, cores] : seated_cores_) unseated -= cores;
  return disk_full || withdrawing ? 0 : unseated;
}

void Node::seat_cores(SeatId seat, std::uint32_t cores) {
  seated_cores_[seat] = cores;
  if (cores == 0) seated_cores_.erase(seat);
}

std::uint32_t Node::cores_of(SeatId seat) const {
  const auto found = seated_cores_.find(seat);
  return found == seated_cores_.end() ? 0 : found->second;
}

bool Node::can_run(const Resources& needs) const {
  Resources free = config.resources;
  for (const auto& [run, taken] : runs_) {
    free.cores -= taken.cores;
    free.memory -= taken.memory;
    free.gpus -= taken.gpus;
  }
  return satisfies(free, needs);
}

RunId Node::begin_run(const Resources& needs) {
  const RunId run{++last_id_};
  runs_[run] = needs;
  return run;
}

void Node::ran(Duration work, Duration took) {
  gauge.ran(work, took);
  if (work >= Gauge::telling_time) load_index.observe(to_seconds(took) * config.speed / to_seconds(work));
}

void Node::stop_runs() {
  for (const auto& [run, needs] : runs_) emit(StopRun{run});
}

}  // namespace artel
