#include <algorithm>

#include "board/board.hpp"

namespace artel {
namespace {

/// A sweep reads every kept task's list of files. So a task outstays its time by up to a tenth, or by this much.
constexpr Duration sweep_interval_max = 10min;
constexpr int sweeps_per_keep = 10;
/// With nothing forgotten or released, a sweep finds only uploads whose posting never came.
constexpr Duration idle_sweep_interval = 6h;

}  // namespace

void Board::forget(TaskId task) {
  change_log_.forget(task);
  set_aside_.erase(task);
  next_sweep_.forgotten.push_back(task);
  sweep_due_ = std::min(sweep_due_, now_ + config_.timing.heartbeat);
  auto forgotten = task_states_.extract(task);
  if (forgotten.empty()) return;
  TaskState& task_state = forgotten.mapped();
  in_memory_.erase(task);
  market_.update(task);
  if (!task_state.record.ending) release_parked(task_state);
  answer_waiting(task_state.followers, false);
  log(task, "forgotten");
}

void Board::settle(const Settlement& settlement) {
  // Until the next sweep stores it, it can be had again from the task's record, or from the board that told us.
  if (account_book_.enter(settlement)) next_sweep_.settlements.push_back(settlement);
}

void Board::release_parked(const TaskState& task_state) {
  std::set<Digest> parked = task_state.parked;
  if (const std::optional<Ending>& ending = task_state.record.ending) {
    for (const ResultFile& result : ending->manifest) parked.erase(result.blob.digest);
  }
  for (const Digest& digest : parked) next_sweep_.released.push_back({digest, now_});
}

void Board::sweep_if_due() {
  if (now_ < sweep_due_) return;
  std::vector<TaskId> expired;
  for (const auto& [task, task_state] : task_states_) {
    const bool recalling = task_state.memory == TaskState::Memory::recalling;
    if (recalling && !task_state.record.ending) return;  // We do not know yet what it has parked.
    if (!recalling && task_state.ended_for(now_) >= config_.keep) expired.push_back(task);
  }
  for (const auto& [task, aside] : set_aside_) {
    // Siblings drop what we forget, so nobody may have a sound copy.
    const bool may_come_back = task_states_.contains(task) || !directory_.seats(task).empty() || !siblings_lack(task);
    if (!may_come_back && now_ - aside.since >= config_.keep) expired.push_back(task);
  }
  for (const TaskId task : expired) forget(task);
  sweep_due_ = now_ + std::min(config_.keep / sweeps_per_keep, sweep_interval_max);
  const bool is_idle = next_sweep_.forgotten.empty() && next_sweep_.released.empty() && next_sweep_.settlements.empty();
  if (is_idle && now_ < idle_sweep_due_) return;

  idle_sweep_due_ = now_ + idle_sweep_interval;
  for (const TaskId task : in_memory_) {
    const TaskState& task_state = task_states_.at(task);
    if (!task_state.record.ending) std::ranges::copy(task_state.parked, std::back_inserter(next_sweep_.parked));
  }
  effects_.emplace_back(std::exchange(next_sweep_, {}));
}

}  // namespace artel
