#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "agent/engagement.hpp"

namespace artel {

/// The tasks that an agent has a seat in or applies for, and what it remembers of those that it has left.
class Engagements {
 public:
  explicit Engagements(Node& node) : node_(node) {}

  void apply(const Notice& notice, const Address& board);
  void on_ended(TaskId task);
  /// True if the agent may now go back to a task that it had left.
  bool on_beat();
  /// Lets each act on what has happened. Returns the tasks whose engagement is over.
  std::vector<TaskId> advance();

  /// Null if the message is for no seat of ours. If its task has ended, the sender is told.
  Engagement* addressee(TaskId task, SeatId seat, const Address& from);
  Engagement* find(TaskId task) const;
  /// Each has `first`, the task, and `second`, a pointer to its engagement.
  const auto& all() const { return by_task_; }
  /// In the order of `runs_first`.
  std::vector<Engagement*> in_line() const;
  template <class Visit>
  void for_each_member(Visit visit) const {
    for (const auto& [task, engagement] : by_task_) {
      if (Seat* seat = engagement->member()) visit(*seat);
    }
  }

  bool empty() const { return by_task_.empty(); }
  bool has_member() const;
  bool is_applying() const;
  bool holds_cores() const;
  bool may_apply_for(TaskId task) const { return !by_task_.contains(task) && !cooling_until_beat_.contains(task); }

 private:
  void advance_in_line();

  Node& node_;
  std::map<TaskId, std::unique_ptr<Engagement>> by_task_;
  std::map<TaskId, std::uint64_t> cooling_until_beat_;
  std::deque<TaskId> recently_ended_;
};

}  // namespace artel
