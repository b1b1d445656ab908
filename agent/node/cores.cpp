#include "agent/node/cores.hpp"

#include <algorithm>
#include <utility>

#include "agent/node/tuning.hpp"

namespace artel {
namespace {

/// Runs for which any one free core will do could pass these for ever.
bool takes_turns(const Resources& needs) { return needs.cores > 1 || needs.is_more_than_cores(); }

}  // namespace

/// One that outlasts what was expected is taken to go on for a share of its time so far.
Duration Cores::Run::time_left(TimePoint now) const {
  const Duration so_far = now - since;
  return std::max({expected - so_far, (so_far - expected) / 2, so_far / 10});
}

void Cores::seat(SeatId seat, std::uint32_t cores) {
  // Whoever has just got a core needs a moment to put it to work.
  if (cores > of(seat)) waiting_ = free_since_beat_ = 0;
  Lease& lease = leases_[seat];
  lease.cores = cores;
  lease.beats_idle = 0;
  if (cores == 0) leases_.erase(seat);
}

void Cores::line_up(SeatId seat, const Call& call) {
  if (const auto found = leases_.find(seat); found != leases_.end()) found->second.call = call;
}

void Cores::on_beat() {
  waiting_ = std::exchange(free_since_beat_, free());
  for (auto& [seat, lease] : leases_) {
    lease.beats_awaiting = lease.awaited ? lease.beats_awaiting + 1 : 0;
    const bool is_shut_out =
        are_shared() && !lease.awaited && lease.call.lined_up > 0s && used_by(seat) == 0 && !are_idle();
    lease.beats_shut_out = is_shut_out ? lease.beats_shut_out + 1 : 0;
    const std::uint32_t idle = lease.call.has_work ? 0 : lease.cores - std::min(lease.cores, used_by(seat));
    lease.idle = lease.beats_idle == 0 ? idle : std::min(lease.idle, idle);
    lease.beats_idle = lease.idle > 0 ? lease.beats_idle + 1 : 0;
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

std::uint32_t Cores::kept_by(SeatId seat) const {
  const auto found = leases_.find(seat);
  if (found == leases_.end()) return 0;
  const Lease& lease = found->second;
  // One that yields is to give its cores up for good, and not just while it waits.
  const bool yields = reservation_ && reservation_->yielding.contains(seat);
  const bool leaves_them = lease.awaited && lease.awaited->is_more_than_cores() && lease.beats_awaiting > 1 && !yields;
  return leaves_them ? std::min(lease.cores, used_by(seat)) : lease.cores;
}

std::uint32_t Cores::unseated() const { return all_.cores - std::min(all_.cores, seated()); }

std::uint32_t Cores::shareable(std::optional<Duration> grain) const {
  const bool are_alike = std::ranges::all_of(leases_, [&grain](const auto& lease) {
    const Call& call = lease.second.call;
    return call.grain && grain && *grain <= grains_apart_max * *call.grain;
  });
  const std::uint32_t most = seats_per_core_max * all_.cores;
  return are_alike ? most - std::min(most, seated()) : 0;
}

std::uint32_t Cores::lendable(std::optional<Duration> grain) const {
  // A seat whose inputs are on their way has the link busy, and will soon want the core.
  const auto has_work = [](const auto& lease) { return lease.second.call.has_work; };
  return waiting_ == 0 || std::ranges::any_of(leases_, has_work) ? 0 : std::min(waiting_, shareable(grain));
}

std::uint32_t Cores::lendable_ahead(std::optional<Duration> grain, TimePoint now) const {
  const auto is_through = [](const auto& lease) {
    return lease.second.call.is_through && lease.second.has_begun_a_run;
  };
  if (!std::ranges::all_of(leases_, is_through)) return 0;
  const auto ending = std::ranges::count_if(
      runs_, [now](const auto& run) { return 2 * run.second.time_left(now) < run.second.expected; });
  return std::min(static_cast<std::uint32_t>(ending), shareable(grain));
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

std::uint32_t Cores::idle_for(SeatId seat, std::uint64_t beats) const {
  const auto found = leases_.find(seat);
  return found != leases_.end() && found->second.beats_idle > beats ? found->second.idle : 0;
}

bool Cores::awaits_its_first_run(SeatId seat) const {
  const Lease& lease = leases_.at(seat);
  return !lease.has_begun_a_run && lease.call.has_work && !lease.awaited;
}

SeatActivity Cores::activity_of(SeatId seat, TimePoint now) const {
  SeatActivity activity{.last_end = 0s};
  for (const auto& [id, run] : runs_) {
    if (run.seat != seat) continue;
    if (run.expected <= 0s) {
      activity.last_end.reset();
      continue;
    }
    activity.first_end = std::min(activity.first_end.value_or(Duration::max()), run.time_left(now));
    if (activity.last_end) activity.last_end = std::max(*activity.last_end, run.time_left(now));
  }
  return activity;
}

std::uint32_t Cores::free_from(const std::set<SeatId>& yielding) const {
  std::uint32_t cores = free();
  for (const auto& [seat, lease] : leases_) {
    if (!yielding.contains(seat)) cores -= std::min(cores, kept_by(seat) - std::min(kept_by(seat), used_by(seat)));
  }
  return cores;
}

std::uint32_t Cores::reserved_against(TaskId task, std::optional<Duration> grain, TimePoint now) const {
  if (!reservation_ || reservation_->task == task) return 0;
  return grain && reservation_->until && now + *grain <= *reservation_->until ? 0 : reservation_->cores;
}

std::optional<Duration> Cores::time_to_free(std::uint32_t cores, const std::set<SeatId>& yielding,
                                            TimePoint now) const {
  std::multimap<Duration, const Run*> ends;
  for (const auto& [id, run] : runs_) {
    if (yielding.contains(run.seat)) ends.emplace(run.time_left(now), &run);
  }
  for (std::uint32_t free = free_from(yielding); const auto& [left, run] : ends) {
    if (run->expected <= 0s) break;
    if (free += run->needs.cores; free >= cores) return left;
  }
  return std::nullopt;
}

void Cores::wait_for(SeatId seat, const Resources* needs) {
  const auto found = leases_.find(seat);
  if (found == leases_.end()) return;
  found->second.awaited = needs != nullptr && takes_turns(*needs) ? std::optional(*needs) : std::nullopt;
}

bool Cores::must_yield(SeatId seat, const Resources& needs) const {
  return reservation_ && reservation_->yielding.contains(seat) &&
         free_from(reservation_->yielding) < reservation_->cores + needs.cores;
}

bool Cores::is_turn_of(SeatId seat, const Resources& needs, Duration length, TimePoint now) const {
  if (must_yield(seat, needs)) {
    const bool fills_the_gap = length > 0s && reservation_->until && now + length <= *reservation_->until;
    if (!fills_the_gap) return false;
  }
  return std::ranges::all_of(leases_, [&](const auto& other) {
    const Lease& lease = other.second;
    // What a seat may not use anyway is not kept for it.
    if (!lease.awaited || other.first == seat || must_yield(other.first, *lease.awaited)) return true;
    if (takes_turns(needs) && turn_of(lease) > turn_of(leases_.at(seat))) return true;
    return may_backfill(needs, length, {*lease.awaited}, room(), occupants(std::nullopt, now));
  });
}

bool Cores::leaves_room_for(const ReservedRun& reserved, SeatId seat, const Resources& needs, Duration length,
                            TimePoint now) const {
  Resources free = room();
  free.cores = of(seat) - std::min(of(seat), used_by(seat));
  return may_backfill(needs, length, reserved, std::move(free), occupants(seat, now));
}

std::vector<Occupant> Cores::occupants(std::optional<SeatId> seat, TimePoint now) const {
  std::vector<Occupant> all;
  for (const auto& [id, run] : runs_) {
    all.push_back({run.needs, run.time_left(now), run.expected > 0s});
    if (seat && run.seat != seat) all.back().needs.cores = 0;
  }
  return all;
}

std::pair<std::uint64_t, std::size_t> Cores::turn_of(const Lease& lease) const {
  const auto last = last_turns_.find(lease.call.user);
  return {last == last_turns_.end() ? 0 : last->second, lease.call.place};
}

Resources Cores::room() const {
  Resources free = all_;
  for (const auto& [id, run] : runs_) free.take(run.needs);
  return free;
}

void Cores::begin_run(RunId run, SeatId seat, const Resources& needs, TimePoint now, Duration expected) {
  runs_[run] = {seat, needs, now, expected};
  free_since_beat_ = std::min(free_since_beat_, free());
  waiting_ = std::min(waiting_, free_since_beat_);
  if (!leases_.contains(seat)) return;  // A volunteer's runs have no seat.
  Lease& lease = leases_.at(seat);
  lease.has_begun_a_run = true;
  if (lease.idle > 0) lease.idle = std::min(lease.idle, lease.cores - std::min(lease.cores, used_by(seat)));
  if (takes_turns(needs)) last_turns_[lease.call.user] = ++turns_;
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
  for (const auto& [seat, lease] : leases_) cores += kept_by(seat);
  return cores;
}

std::uint32_t Cores::used_by(SeatId seat) const {
  std::uint32_t cores = 0;
  for (const auto& [id, run] : runs_) cores += run.seat == seat ? run.needs.cores : 0;
  return cores;
}

}  // namespace artel
