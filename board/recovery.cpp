#include <fmt/core.h>

#include <algorithm>

#include "board/board.hpp"

namespace artel {

void Board::set_aside(DamagedRecord record) {
  log(record.task, set_aside_reason, LogLevel::warning);
  set_aside_[record.task] = {{.task = record.task,
                              .name = std::move(record.name),
                              .state = TaskStatus::failed,
                              .age = std::max<Duration>(now_ - record.posted, 0s),
                              .set_aside = true},
                             now_};
}

void Board::set_aside(TaskState& task_state) {
  const TaskId task = task_state.record.posting.task;
  set_aside({task, task_state.record.posting.name, task_state.record.posted});
  std::vector<Received> deferred = std::move(task_state.deferred);
  task_states_.erase(task);
  change_log_.remove(task);
  market_.update(task);
  // What the siblings said of it was passed over while we had it.
  for (auto& [address, sibling] : siblings_) sibling.start_over();
  inquire(false);
  resume(deferred);
}

bool Board::siblings_lack(TaskId task) const {
  return std::ranges::all_of(siblings_, [task](const auto& sibling) { return sibling.second.lacks(task); });
}

Refused Board::refusal_for_missing(TaskId task) const {
  if (set_aside_.contains(task)) return {fmt::format("task {}: {}", to_string(task), set_aside_reason)};
  return {fmt::format("the board knows no task {}; see `artel list`", to_string(task))};
}

void Board::note_unknown_tasks() {
  std::map<TaskId, std::uint64_t> unknown;
  for (const auto& [task, seats] : directory_.seats()) {
    if (find(task) == nullptr) unknown[task] = unknown_since_.try_emplace(task, beat_).first->second;
  }
  unknown_since_ = std::move(unknown);
}

bool Board::is_lost(TaskId task) const {
  const auto unknown = unknown_since_.find(task);
  if (unknown == unknown_since_.end() || task_states_.contains(task) || change_log_.is_forgotten(task)) return false;
  // A sibling's copy is worth waiting for: it has the shipped files, which the members may not.
  return siblings_.empty() || (beat_ > unknown->second + config_.timing.patience && siblings_lack(task));
}

void Board::ask_for_posting(const Address& member, TaskId task, SeatId seat) {
  send(member, Lacking{.task = task, .to = seat, .posting = partial_posts_.cursor(task, member)});
}

void Board::on_repost(Received& received, const Repost& repost) {
  const TaskId task = repost.posting.task;
  if (!is_lost(task)) return;
  auto shipped = partial_posts_.add(task, received.from, repost.files);
  if (!shipped) return ask_for_posting(received.from, task, repost.from);

  // Members fetch the shipped files that we lack from each other. The graph they can get only here.
  std::set<Digest> excused;
  for (const Blob& file : *shipped) excused.insert(file.digest);
  TaskRecord record{repost.posting, now_ - repost.age, std::nullopt, std::move(*shipped)};
  TaskState& task_state = task_states_.try_emplace(task, std::move(record)).first->second;
  task_state.is_reposted = true;
  commit(task_state, excused);
  task_state.deferred.push_back(std::move(received));
}

}  // namespace artel
