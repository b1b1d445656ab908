#include "agent/community/work/start_order.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"

namespace artel {

void StartOrder::begin_pass() {
  first_blocked_.reset();
  is_held_up_ = keeps_cores_ = false;
  cores_.wait_for(replica_.me, nullptr);
}

bool StartOrder::admits(const ReadyQueue::Urgency& urgency, std::uint32_t free_cores) {
  if (free_cores == 0) return false;
  const SubtaskId subtask = std::get<SubtaskId>(urgency);
  const Resources& needs = replica_.view.needs(subtask);
  const Duration length = ready_queue_.time_for(subtask);
  const TimePoint now = replica_.clock.now;
  const bool has_cores = needs.cores <= std::min(free_cores, cores_.free());
  if (!has_cores || !cores_.can_run(needs) || !cores_.is_turn_of(replica_.me, needs, length, now)) {
    is_held_up_ = true;
    if (first_blocked_) return false;
    first_blocked_ = {needs};
    keeps_cores_ |= !has_cores || !needs.is_more_than_cores();
    if (needs.cores <= free_cores) cores_.wait_for(replica_.me, &needs);
    return false;
  }
  const auto would_delay = [&](const std::optional<ReservedRun>& reserved) {
    return reserved && !cores_.leaves_room_for(*reserved, replica_.me, needs, length, now);
  };
  if (!would_delay(first_blocked_) && !would_delay(imminent_before(urgency, length))) return true;
  is_held_up_ = true;
  keeps_cores_ |= !needs.is_more_than_cores();
  return false;
}

std::optional<Resources> StartOrder::room() const { return keeps_cores_ ? std::nullopt : std::optional(cores_.room()); }

std::optional<ReservedRun> StartOrder::imminent_before(const ReadyQueue::Urgency& urgency, Duration length) const {
  std::size_t seen = 0;
  for (const ReadyQueue::Urgency& upcoming : ready_queue_.upcoming()) {
    if (++seen > upcoming_subtasks_max) break;
    // Ranks count too, for the plan may be older than this member.
    if (upcoming > urgency && std::get<Duration>(upcoming) >= std::get<Duration>(urgency)) continue;
    const SubtaskId subtask = std::get<SubtaskId>(upcoming);
    const Resources& needs = replica_.view.needs(subtask);
    const std::optional<Duration> wait = time_until_ready(subtask);
    if (wait && 2 * *wait < length && is_wide_or_scarce(needs)) return ReservedRun{needs, *wait};
  }
  return std::nullopt;
}

/// Parents that are merely ready do not count: two seats could each be keeping a core for the other's child.
std::optional<Duration> StartOrder::time_until_ready(SubtaskId subtask) const {
  const View& view = replica_.view;
  if (view.graph()[subtask].inputs.size() + view.graph()[subtask].after.size() > upcoming_parents_max)
    return std::nullopt;
  Duration longest{};
  view.graph().for_each_parent(subtask, [&](SubtaskId parent) {
    if (view.lineage().standing(parent) && !view.lineage().is_needed(parent)) return;
    const std::vector<OpenRun> runs = view.runs_on(Liveness::alive, parent);
    const std::optional<Duration> work = view.estimates().work(parent);
    if (runs.empty() || !work) return void(longest = Duration::max());
    const OpenRun& run = runs.front();
    const Duration so_far = replica_.time() - run.since + run.resumed;
    longest = std::max(longest, std::chrono::abs(view.roster()[run.seat].offer.time_for(*work) - so_far) + 1us);
  });
  return longest == 0s || longest == Duration::max() ? std::nullopt : std::optional(longest);
}

bool StartOrder::is_wide_or_scarce(const Resources& needs) const {
  return needs.cores > 1 || std::ranges::any_of(replica_.view.roster().live(), [&needs](const Member* member) {
           return member->offer.resources.cores > 0 && !satisfies(member->offer.resources, needs);
         });
}

}  // namespace artel
