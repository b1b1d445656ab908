#include <fmt/core.h>

#include <algorithm>

#include "board/board.hpp"

namespace artel {

void Board::set_aside(DamagedRecord record) {
  log(record.task, set_aside_reason, LogLevel::warning);
  set_aside_[record.task] = {{.task = record.task,
                              .name = std::move(record.name),
                              .state = TaskState::failed,
                              .age = std::max<Duration>(now_ - record.posted, 0s),
                              .set_aside = true},
                             now_};
}

void Board::set_aside(Dossier& dossier) {
  const TaskId task = dossier.record.posting.task;
  set_aside({task, dossier.record.posting.name, dossier.record.posted});
  std::vector<Received> deferred = std::move(dossier.deferred);
  dossiers_.erase(task);
  catalogue_.remove(task);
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

}  // namespace artel
