#include "board/replication/sibling.hpp"

namespace artel {
namespace {

/// Each may have a page of a megabyte on its way.
constexpr std::size_t pulls_in_flight_max = 8;

}  // namespace

void Sibling::on_heard() {
  silent_beats_ = 0;
  closed_ = false;
}

bool Sibling::on_beat() {
  ++beat_;
  std::erase_if(in_flight_since_, [this](const auto& pending) {
    const bool overdue = pending.second + patience_ <= beat_;
    if (overdue) queue_.push_back(pending.first);
    return overdue;
  });
  return ++silent_beats_ % patience_ == 0;
}

bool Sibling::on_changes(const ChangeList& list) {
  if (list.instance != instance_) {
    if (list.since != 0) return false;
    start_over();
    instance_ = list.instance;
  }
  if (list.since > seen_) return false;

  const std::uint64_t seen_before = seen_;
  for (const TaskChange& change : list.mentions) {
    if (change.revision <= seen_) continue;
    seen_ = change.revision;
    const auto [pending, is_new] = pending_.try_emplace(change.task, Pending{.is_from_first_list = !has_first_list_});
    pending->second.change = change;
    if (is_new) queue_.push_back(change.task);
  }
  if (!list.more) up_to_date_until_ = beat_ + 2;
  const bool completes_the_first = !list.more && !std::exchange(has_first_list_, true);
  return completes_the_first || seen_ != seen_before;
}

void Sibling::start_over() {
  Sibling fresh(patience_);
  fresh.has_first_list_ = has_first_list_;
  fresh.closed_ = closed_;
  fresh.silent_beats_ = silent_beats_;
  *this = std::move(fresh);
}

bool Sibling::on_settlements(const ChangeList& list) {
  const std::uint64_t end = list.settled + list.settlements.size();
  if (list.instance != instance_ || list.settled > settled_ || end <= settled_) return false;
  settled_ = end;
  return true;
}

bool Sibling::may_know_better(TaskId task) const {
  if (!is_answering()) return false;
  if (!has_first_list_) return true;
  const auto found = pending_.find(task);
  if (found == pending_.end()) return false;
  const Pending& pending = found->second;
  return pending.is_from_first_list || pending.change.ended_for || pending.change.forgotten;
}

std::optional<TaskChange> Sibling::next_pull() {
  while (!queue_.empty() && in_flight_since_.size() < pulls_in_flight_max && is_answering()) {
    const auto pending = pending_.find(queue_.front());
    queue_.pop_front();
    if (pending != pending_.end() && in_flight_since_.emplace(pending->first, beat_).second)
      return pending->second.change;
  }
  return std::nullopt;
}

void Sibling::pull_again(TaskId task) {
  if (in_flight_since_.erase(task) > 0) queue_.push_front(task);
}

void Sibling::on_caught_up(TaskId task, const TaskCopy& copy) {
  const auto pending = pending_.find(task);
  if (pending == pending_.end() || copy.instance != instance_) return;
  pending->second.is_from_first_list = false;
  copy.revision >= pending->second.change.revision ? drop(task) : pull_again(task);
}

void Sibling::drop(TaskId task) {
  pending_.erase(task);
  in_flight_since_.erase(task);
}

}  // namespace artel
