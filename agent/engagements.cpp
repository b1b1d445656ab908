#include "agent/engagements.hpp"

#include <algorithm>

namespace artel {
namespace {

constexpr std::size_t ended_tasks_remembered = 256;

}  // namespace

void Engagements::apply(const Notice& notice, const Address& board) {
  by_task_[notice.task] = std::make_unique<Engagement>(node_, notice, board);
}

void Engagements::on_ended(TaskId task) {
  Engagement* engagement = find(task);
  if (engagement == nullptr) return;
  engagement->on_ended();
  cooling_until_beat_[task] = node_.clock.beat + 1;  // Notices of it may still be on their way.
  recently_ended_.push_back(task);
  if (recently_ended_.size() > ended_tasks_remembered) recently_ended_.pop_front();
}

bool Engagements::on_beat() {
  for (const auto& [task, engagement] : by_task_) engagement->on_beat();
  return std::erase_if(cooling_until_beat_, [this](const auto& task) { return task.second <= node_.clock.beat; }) > 0;
}

std::vector<TaskId> Engagements::advance() {
  advance_in_line();
  std::vector<TaskId> over;
  for (const auto& [task, engagement] : by_task_) {
    if (!engagement->is_over()) continue;
    over.push_back(task);
    if (const std::uint64_t beats = engagement->cooling_beats(); beats > 0)
      cooling_until_beat_[task] = node_.clock.beat + beats;
  }
  for (const TaskId task : over) {
    by_task_.erase(task);
    node_.pool.entitlements.erase(task);
  }
  return over;
}

Engagement* Engagements::addressee(TaskId task, SeatId seat, const Address& from) {
  if (Engagement* engagement = find(task); engagement != nullptr && engagement->id() == seat) return engagement;
  if (std::ranges::find(recently_ended_, task) != recently_ended_.end()) node_.effects.send(from, Ended{task});
  return nullptr;
}

Engagement* Engagements::find(TaskId task) const {
  const auto found = by_task_.find(task);
  return found == by_task_.end() ? nullptr : found->second.get();
}

bool Engagements::has_member() const {
  return std::ranges::any_of(by_task_, [](const auto& entry) { return entry.second->member() != nullptr; });
}

bool Engagements::is_applying() const {
  return std::ranges::any_of(by_task_, [](const auto& entry) { return entry.second->is_applying(); });
}

bool Engagements::holds_cores() const {
  return std::ranges::any_of(by_task_, [this](const auto& entry) {
    return !entry.second->is_applying() && node_.cores.of(entry.second->id()) > 0;
  });
}

std::vector<Engagement*> Engagements::in_line() const {
  std::vector<Engagement*> line;
  line.reserve(by_task_.size());
  for (const auto& [task, engagement] : by_task_) line.push_back(engagement.get());
  std::ranges::sort(line, runs_first, &Engagement::entitlement);
  return line;
}

/// Whoever goes first gets a core that they share.
void Engagements::advance_in_line() {
  if (by_task_.size() == 1) {  // As at most events, which need no list then.
    Engagement& only = *by_task_.begin()->second;
    only.line_up(0);
    return only.advance();
  }
  const std::vector<Engagement*> line = in_line();
  for (std::size_t place = 0; place < line.size(); ++place) line[place]->line_up(place);
  for (Engagement* engagement : line) engagement->advance();
}

}  // namespace artel
