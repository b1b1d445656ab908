// Which of the executor's runs make room for another task.

#include <algorithm>

#include "agent/community/tuning.hpp"
#include "agent/community/work/executor.hpp"

namespace artel {

bool Executor::may_preempt(SubtaskId subtask, const Run& run, Duration waited) const {
  const View& view = replica_.view;
  if (!view.task().rule_of(subtask).has_checkpoint || run.is_moving || run.stopped_because) return false;
  const Duration moment = node_.clock.timing.heartbeat * beats_not_worth_a_stop;
  const Duration so_far = node_.clock.now - run.since;
  if (so_far < (run.resumed > 0s ? resumed_turn : moment) ||
      std::chrono::abs(ready_queue_.time_for(subtask) - run.resumed - so_far) < moment)
    return false;
  if (!run.saved_at && preempted_unsaved_.contains(view.graph().key(subtask))) return false;
  return node_.clock.now - run.saved_at.value_or(run.since) <= unsaved_time_max || waited >= wait_for_a_checkpoint_max;
}

std::uint32_t Executor::cores_to_preempt(Duration waited) const {
  std::uint32_t cores = 0;
  for (const auto& [subtask, run] : runs_) cores += may_preempt(subtask, run, waited) ? run.cores : 0;
  return cores;
}

std::uint32_t Executor::preempt(std::uint32_t cores, Duration waited) {
  std::multimap<TimePoint, SubtaskId, std::greater<>> least_to_lose;
  for (const auto& [subtask, run] : runs_) {
    if (may_preempt(subtask, run, waited)) least_to_lose.emplace(run.saved_at.value_or(run.since), subtask);
  }
  std::uint32_t freed = 0;
  for (const auto& [saved_at, subtask] : least_to_lose) {
    if (freed >= cores) break;
    Run& run = runs_.at(subtask);
    if (!run.saved_at) preempted_unsaved_.insert(replica_.view.graph().key(subtask));
    run.is_preempted = true;
    move(run);
    freed += run.cores;
  }
  return freed;
}

bool Executor::is_being_preempted() const {
  return std::ranges::any_of(runs_, [](const auto& run) { return run.second.is_preempted; });
}

}  // namespace artel
