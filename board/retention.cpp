#include "board/retention.hpp"

#include <algorithm>

namespace artel {
namespace {

/// A sweep reads every kept task's list of files. So a task outstays its time by up to a tenth, or by this much.
constexpr Duration sweep_interval_max = 10min;
constexpr int sweeps_per_keep = 10;
/// A loop or a long run may park its whole state every few seconds.
constexpr Duration replaced_kept_for = 10s;
/// With nothing forgotten or released, a sweep finds only uploads whose posting never came.
constexpr Duration idle_sweep_interval = 6h;

}  // namespace

void Retention::forget(TaskId task) {
  next_sweep_.forgotten.push_back(task);
  sweep_due_ = std::min(sweep_due_, context_.now + context_.config.timing.heartbeat);
  std::optional<TaskState> state = tasks_.forget(task);
  if (!state) return;
  market_.on_record_changed(task);
  if (!state->record.ending) release_parked(*state);
  followers_.answer(task);
  context_.log(task, "forgotten");
}

void Retention::release_replaced(TaskState& state) {
  for (const Digest& digest : state.parked.take_replaced()) {
    next_sweep_.released.push_back({digest, context_.now});
    sweep_due_ = std::min(sweep_due_, context_.now + replaced_kept_for);
  }
}

void Retention::release_parked(TaskState& state) {
  release_replaced(state);
  std::set<Digest> parked = state.parked.all();
  if (const std::optional<Ending>& ending = state.record.ending) {
    for (const ResultFile& result : ending->manifest) parked.erase(result.blob.digest);
  }
  for (const Digest& digest : parked) next_sweep_.released.push_back({digest, context_.now});
}

void Retention::sweep_if_due() {
  if (context_.now < sweep_due_) return;
  std::vector<TaskId> expired;
  for (const auto& [task, state] : tasks_.all()) {
    const bool loading = state.memory == TaskState::Memory::loading;
    if (loading && !state.record.ending) return;  // We do not know yet what it has parked.
    if (!loading && state.ended_for(context_.now) >= context_.config.keep) expired.push_back(task);
  }
  for (const auto& [task, aside] : tasks_.damaged()) {
    // Siblings drop what we forget, so nobody may have a sound copy.
    const bool may_come_back = tasks_.contains(task) || !directory_.seats(task).empty() || !siblings_.all_lack(task);
    if (!may_come_back && context_.now - aside.since >= context_.config.keep) expired.push_back(task);
  }
  for (const TaskId task : expired) forget(task);
  sweep_due_ = context_.now + std::min(context_.config.keep / sweeps_per_keep, sweep_interval_max);
  next_sweep_.settlements = market_.take_unsaved_settlements();
  const bool is_idle = next_sweep_.forgotten.empty() && next_sweep_.released.empty() && next_sweep_.settlements.empty();
  if (is_idle && context_.now < idle_sweep_due_) return;

  idle_sweep_due_ = context_.now + idle_sweep_interval;
  for (const TaskId task : tasks_.in_memory()) {
    const TaskState& state = tasks_.at(task);
    if (!state.record.ending) std::ranges::copy(state.parked.all(), std::back_inserter(next_sweep_.parked));
  }
  context_.emit(std::exchange(next_sweep_, {}));
}

}  // namespace artel
