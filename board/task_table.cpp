#include "board/task_table.hpp"

#include <fmt/core.h>

namespace artel {
namespace {

constexpr std::uint64_t beats_in_memory_after_a_read = 20;
constexpr std::size_t tasks_in_a_turn = 200;

}  // namespace

TaskState* TaskTable::find(TaskId task) {
  const auto found = states_.find(task);
  return found != states_.end() && found->second.posted ? &found->second : nullptr;
}

bool TaskTable::has_ended(TaskId task) {
  const TaskState* state = find(task);
  return state != nullptr ? state->record.ending.has_value() : change_log_.is_forgotten(task);
}

std::vector<TaskId> TaskTable::next_in_turn() {
  std::vector<TaskId> tasks;
  for (auto next = in_memory_.upper_bound(last_in_turn_); tasks.size() < std::min(in_memory_.size(), tasks_in_a_turn);
       ++next) {
    if (next == in_memory_.end()) next = in_memory_.begin();
    tasks.push_back(last_in_turn_ = *next);
  }
  return tasks;
}

Refused TaskTable::refusal_for_missing(TaskId task) const {
  if (damaged_.contains(task)) return {fmt::format("task {}: {}", to_string(task), set_aside_reason)};
  return {fmt::format("the board knows no task {}; see `artel list`", to_string(task))};
}

TaskId TaskTable::restore(TaskRecord&& record) {
  const TaskId task = record.posting.task;
  TaskState& state = states_.try_emplace(task, std::move(record)).first->second;
  state.posted = true;
  change_log_.touch(task);
  if (!state.record.ending) load(state);
  return task;
}

TaskState& TaskTable::add(Posting posting, Duration age, std::vector<Blob> shipped) {
  const TaskId task = posting.task;
  TaskRecord record{std::move(posting), context_.now - age, std::nullopt, std::move(shipped)};
  return states_.try_emplace(task, std::move(record)).first->second;
}

void TaskTable::set_aside(DamagedRecord record) {
  context_.log(record.task, set_aside_reason, LogLevel::warning);
  damaged_[record.task] = {{.task = record.task,
                            .name = std::move(record.name),
                            .state = TaskStatus::failed,
                            .age = std::max<Duration>(context_.now - record.posted, 0s),
                            .set_aside = true},
                           context_.now};
}

std::optional<TaskState> TaskTable::forget(TaskId task) {
  change_log_.forget(task);
  damaged_.erase(task);
  in_memory_.erase(task);
  announce(task);
  auto forgotten = states_.extract(task);
  return forgotten ? std::optional(std::move(forgotten.mapped())) : std::nullopt;
}

bool TaskTable::ensure_loaded(TaskState& state, Received& request) {
  state.last_read_beat = context_.beat;
  if (state.memory == TaskState::Memory::loaded) return true;
  if (state.memory == TaskState::Memory::on_disk) load(state);
  state.deferred.push_back(std::move(request));
  return false;
}

void TaskTable::load(TaskState& state) {
  state.memory = TaskState::Memory::loading;
  context_.emit(LoadTask{state.task()});
}

Deferred TaskTable::on_loaded(TaskLoaded& loaded) {
  TaskState& state = states_.at(loaded.task);
  if (loaded.damage == Damage::record) {
    set_aside({loaded.task, state.record.posting.name, state.record.posted});
    change_log_.remove(loaded.task);
    return std::move(states_.extract(loaded.task).mapped().deferred);
  }
  if (loaded.damage == Damage::journal && !std::exchange(state.journal_damaged, true))
    context_.log(loaded.task, damaged_journal_warning, LogLevel::warning);
  for (const Span& span : loaded.spans) state.merge(span);
  if (!state.record.ending) state.journals.mark_superseded();
  state.manifest_fingerprint = fingerprint_of(loaded.manifest);
  if (state.record.ending) state.record.ending->manifest = std::move(loaded.manifest);
  state.record.shipped = std::move(loaded.shipped);
  state.last_read_beat = context_.beat;
  return enter_memory(state);
}

Deferred TaskTable::enter_memory(TaskState& state) {
  state.memory = TaskState::Memory::loaded;
  in_memory_.insert(state.task());
  announce(state.task());
  return std::exchange(state.deferred, {});
}

void TaskTable::unload_if_idle(TaskState& state) {
  if (!state.record.ending || context_.beat <= state.last_read_beat + beats_in_memory_after_a_read) return;
  state.unload();
  in_memory_.erase(state.task());
}

bool TaskTable::append(TaskState& state, std::span<const Span> spans) {
  const TaskId task = state.task();
  const std::uint64_t demand_before = state.demand_revision();
  bool learned = false;
  for (const Span& span : spans) {
    std::optional<Span> added = state.merge(span);
    if (!added) continue;
    learned = true;
    context_.emit(SaveSpan{task, std::move(*added)});
  }
  if (!learned) return false;
  if (state.journals.mark_superseded()) limit_history(state);
  if (state.demand_revision() != demand_before) announce(task);
  change_log_.touch(task);
  return true;
}

void TaskTable::limit_history(TaskState& state) {
  Journals& journals = state.journals;
  if (journals.superseded_bytes() <= context_.config.history_bytes) return;
  journals.drop_superseded(journals.counts());
  ReplaceSpans snapshot{state.task()};
  for (Cursors written; journals.has_news_for(written);)
    std::ranges::move(journals.take_news(written), std::back_inserter(snapshot.spans));
  context_.emit(std::move(snapshot));
}

void TaskTable::close(TaskState& state, Ending ending) {
  ending.elapsed = state.age(context_.now);
  if (ending.state != TaskStatus::rejected) ending.sale = state.sale();
  // Only an open task needs its place in the queues, and every ending stays in memory.
  if (ending.sale && ending.sale->award) ending.sale->award->booking = {.rented = ending.sale->award->booking.rented};
  if (ending.state != TaskStatus::done) ending.shares = state.with_all_that_ran(ending.shares);
  if (ending.sale && ending.elapsed > state.record.posting.deadline.value_or(Duration::max())) ending.waived = 1;
  state.closing = std::move(ending);
  commit(state);
}

void TaskTable::commit(const TaskState& state, const std::set<Digest>& excused) {
  if (state.closing) announce(state.task());
  Commit request{state.record};
  request.record.ending = state.closing;
  request.record.sale = {};
  for (const Blob& file : state.files_to_commit()) {
    if (!excused.contains(file.digest)) request.files.push_back(file.digest);
  }
  context_.emit(std::move(request));
}

Deferred TaskTable::on_posting_committed(TaskState& state, const Committed& committed) {
  if (committed.is_written()) {
    state.posted = true;
    const bool is_reposted = std::exchange(state.is_reposted, false);
    context_.log(committed.task,
                 (is_reposted ? "taken back from its members as " : "posted as ") + state.record.posting.name);
    if (damaged_.erase(committed.task) == 0) return enter_memory(state);
    load(state);  // Its journals may have survived.
    return {};
  }
  const std::string reason =
      committed.problem.empty() ? "the board lacks some of the task's files; submit it again" : committed.problem;
  for (const Received& request : state.deferred) {
    const auto* repost = std::get_if<Repost>(&request.message);
    repost != nullptr ? context_.send(request.from, Lacking{committed.task, repost->from, committed.lacking})
                      : context_.send(request.from, Refused{reason});
  }
  states_.erase(committed.task);
  return {};
}

Deferred TaskTable::on_ending_committed(TaskState& state, const Committed& committed) {
  Ending ending = *std::exchange(state.closing, std::nullopt);
  if (committed.is_written()) {
    context_.log(committed.task, to_string(ending.state));
    state.manifest_fingerprint = fingerprint_of(ending.manifest);
    state.record.ending = std::move(ending);
    state.record.sale = {};
    state.last_read_beat = context_.beat;
    return std::exchange(state.deferred, {});
  }
  announce(committed.task);
  Deferred again;
  for (Received& request : std::exchange(state.deferred, {})) {
    if (const auto* conclude = std::get_if<Conclude>(&request.message)) {
      if (committed.lacking.empty()) continue;
      // The rest are named when the member proposes again.
      std::vector<Digest> files = next_part(committed.lacking, 0, {}, context_.config.part_bytes).items;
      context_.send(request.from, Lacking{committed.task, conclude->from, std::move(files)});
    } else if (committed.problem.empty() || ending.state != TaskStatus::cancelled) {
      again.push_back(std::move(request));  // A cancellation may succeed where this ending did not.
    } else {
      context_.send(request.from, Refused{committed.problem});
    }
  }
  return again;
}

}  // namespace artel
