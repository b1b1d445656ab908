#include "board/retention.hpp"

#include <fmt/core.h>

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
/// A task that was read so lately may be having its results fetched, and is not evicted.
constexpr std::uint64_t beats_in_use = 10;

}  // namespace

void Retention::forget(TaskId task) {
  next_sweep_.forgotten.push_back(task);
  sweep_due_ = std::min(sweep_due_, context_.now + context_.config.timing.heartbeat);
  std::optional<TaskState> state = tasks_.forget(task);
  if (!state) return;
  names_of_forgotten_[task] = state->record.posting.name;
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
  spare_reused_runs();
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

/// A task does not record again the runs that it reuses, so they must outlive the task that made them.
void Retention::spare_reused_runs() {
  if (names_of_forgotten_.empty()) return;
  std::set<std::string_view> kept;
  for (const auto& [task, state] : tasks_.all()) kept.insert(state.record.posting.name);
  for (const auto& [task, name] : std::exchange(names_of_forgotten_, {})) {
    if (kept.contains(name)) next_sweep_.reusable.push_back(task);
  }
}

void Retention::sweep_now() {
  sweep_due_ = context_.now;
  idle_sweep_due_ = context_.now;
  sweep_if_due();
}

std::optional<Refused> Retention::reason_to_keep(TaskId task, const std::string& user) {
  const TaskState* state = tasks_.find(task);
  if (state == nullptr) return std::nullopt;
  const std::string& owner = state->record.posting.user;
  if (user != owner && user != pool_key_name) {
    return Refused{fmt::format("task {} belongs to '{}'; only that user, or --pool pool.key, can remove it",
                               to_string(task), owner)};
  }
  if (state->record.ending) return std::nullopt;
  return Refused{fmt::format("task {0} has not ended; `artel cancel {0}` ends it", to_string(task))};
}

void Retention::on_forget(const Received& received, const Forget& request) {
  for (const TaskId task : request.tasks) {
    if (std::optional<Refused> refusal = reason_to_keep(task, received.sender))
      return context_.send(received.from, std::move(*refusal));
  }
  for (const TaskId task : request.tasks) {
    // The request is sent again, and the task will have been loaded by then.
    if (tasks_.contains(task) && tasks_.at(task).memory == TaskState::Memory::loading) return;
  }
  for (const TaskId task : request.tasks) {
    if (tasks_.find(task) != nullptr) forget(task);
  }
  next_sweep_.answers.push_back({received.from, Accepted{}});
  sweep_now();
}

void Retention::on_keep_files(KeepFiles request) {
  if (tasks_.find(request.task) == nullptr || request.digests.size() > kept_files_max) return;
  context_.emit(std::move(request));
  make_measuring_due();
}

void Retention::measure_if_due() {
  if (!is_measuring_due_ || is_measuring_ || context_.beat < next_measuring_beat_) return;
  is_measuring_due_ = false;
  is_measuring_ = true;
  next_measuring_beat_ = context_.beat + 1;
  if (!next_sweep_.released.empty()) sweep_now();  // Or tasks would go for the sake of those files.
  std::vector<std::pair<Duration, TaskId>> ended;
  for (const auto& [task, state] : tasks_.all()) {
    if (const std::optional<Duration> time = state.ended_for(context_.now)) ended.emplace_back(*time, task);
  }
  std::ranges::sort(ended, std::greater{});
  if (!ended.empty()) ended.pop_back();  // However large its results, its user gets a chance at them.
  MeasureDisk request{*context_.config.disk};
  for (const auto& [time, task] : ended) {
    const TaskState& state = tasks_.at(task);
    const bool is_in_use =
        state.memory != TaskState::Memory::on_disk && context_.beat < state.last_read_beat + beats_in_use;
    if (!is_in_use) request.expendable.push_back(task);
  }
  context_.emit(std::move(request));
}

void Retention::on_stopping() {
  next_measuring_beat_ = context_.beat;
  measure_if_due();
}

void Retention::on_measured(const DiskMeasured& measured) {
  is_measuring_ = false;
  if (!measured.is_enough) {
    is_measuring_due_ = true;
    next_measuring_beat_ = context_.beat + beats_in_use;
  }
  for (const TaskId task : measured.surplus) {
    if (!tasks_.contains(task) || tasks_.at(task).memory == TaskState::Memory::loading) continue;
    context_.log(task, "is the oldest, and the files are past --disk");
    forget(task);
    next_sweep_.reusable.push_back(task);
  }
  if (!measured.surplus.empty()) sweep_now();
}

}  // namespace artel
