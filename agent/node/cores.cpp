#include "agent/node/cores.hpp"

#include <algorithm>
#include <utility>

#include "agent/node/tuning.hpp"

namespace artel {

/// One that outlasts what was expected is taken to go on for a share of its time so far.
Duration Cores::Run::time_left(TimePoint now) const {
  const Duration so_far = now - since;
  return std::max({expected - so_far, (so_far - expected) / 2, so_far / 10});
}

void Cores::seat(SeatId seat, std::uint32_t cores) {
  // Whoever has just got a core needs a moment to put it to work.
  if (cores > of(seat)) waiting_ = free_since_beat_ = 0;
  leases_[seat].cores = cores;
  if (cores == 0) leases_.erase(seat);
}

void Cores::line_up(SeatId seat, const Call& call) {
  if (const auto found = leases_.find(seat); found != leases_.end()) found->second.call = call;
}

void Cores::on_beat() {
  waiting_ = std::exchange(free_since_beat_, free());
  for (auto& [seat, lease] : leases_) {
    const bool is_shut_out = are_shared() && lease.call.lined_up > 0s && used_by(seat) == 0 && !are_idle();
    lease.beats_shut_out = is_shut_out ? lease.beats_shut_out + 1 : 0;
  }
}

const Resources& Cores::resize(Resources all) {
  Resources taken{.cores = 0};
  for (const auto& [id, run] : runs_) taken.add(run.needs);
  for (const auto& [seat, lease] : leases_) all.cores = std::max(all.cores, lease.cores);
  all.cores = std::max(all.cores, taken.cores);
  all.memory = std::max(all.memory, taken.memory);
  all.gpus = std::max(all.gpus, taken.gpus);
  all_ = std::move(all);
  free_since_beat_ = std::min(free_since_beat_, free());
  waiting_ = std::min(waiting_, free());
  return all_;
}

std::uint32_t Cores::of(SeatId seat) const {
  const auto found = leases_.find(seat);
  return found == leases_.end() ? 0 : found->second.cores;
}

std::uint32_t Cores::unseated() const { return all_.cores - std::min(all_.cores, seated()); }

std::uint32_t Cores::lendable(std::optional<Duration> grain) const {
  // A seat whose inputs are on their way has the link busy, and will soon want the core.
  const bool all_can_spare = std::ranges::all_of(leases_, [&grain](const auto& lease) {
    const Call& call = lease.second.call;
    return call.lined_up == 0s && call.grain && grain && *grain <= grains_apart_max * *call.grain;
  });
  const std::uint32_t most = seats_per_core_max * all_.cores;
  return all_can_spare ? std::min(waiting_, most - std::min(most, seated())) : 0;
}

Duration Cores::wait_of(SeatId seat, TimePoint now) const {
  const auto ours = leases_.find(seat);
  if (ours == leases_.end()) return 0s;
  const bool has_all_at_work = used_by(seat) >= ours->second.cores;
  std::optional<Duration> first_end;
  for (const auto& [id, run] : runs_) {
    if (has_all_at_work && run.seat != seat) continue;
    first_end = std::min(first_end.value_or(Duration::max()), run.time_left(now));
  }
  Duration wait = has_all_at_work || free() == 0 ? first_end.value_or(0s) : 0s;
  for (const auto& [other, lease] : leases_) {
    if (are_shared() && lease.call.place < ours->second.call.place) wait += lease.call.lined_up / all_.cores;
  }
  return wait;
}

std::uint32_t Cores::beats_shut_out(SeatId seat) const {
  const auto found = leases_.find(seat);
  return found == leases_.end() ? 0 : found->second.beats_shut_out;
}

bool Cores::can_run(const Resources& needs) const {
  Resources free = all_;
  for (const auto& [id, run] : runs_) free.take(run.needs);
  return satisfies(free, needs);
}

void Cores::begin_run(RunId run, SeatId seat, const Resources& needs, TimePoint now, Duration expected) {
  runs_[run] = {seat, needs, now, expected};
  free_since_beat_ = std::min(free_since_beat_, free());
  waiting_ = std::min(waiting_, free_since_beat_);
}

std::vector<RunId> Cores::runs() const {
  std::vector<RunId> ids;
  ids.reserve(runs_.size());
  for (const auto& [id, run] : runs_) ids.push_back(id);
  return ids;
}

std::uint32_t Cores::free() const {
  std::uint32_t cores = all_.cores;
  for (const auto& [id, run] : runs_) cores -= run.needs.cores;
  return cores;
}

std::uint32_t Cores::seated() const {
  std::uint32_t cores = 0;
  for (const auto& [seat, lease] : leases_) cores += lease.cores;
  return cores;
}

std::uint32_t Cores::used_by(SeatId seat) const {
  std::uint32_t cores = 0;
  for (const auto& [id, run] : runs_) cores += run.seat == seat ? run.needs.cores : 0;
  return cores;
}

}  // namespace artel
