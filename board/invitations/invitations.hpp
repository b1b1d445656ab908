#pragma once

#include "board/invitations/priority_windows.hpp"
#include "board/market/market.hpp"

namespace artel {

/// Tells agents of the tasks that could use them, and admits those that apply.
class Invitations {
 public:
  Invitations(BoardContext& context, AgentDirectory& directory, TaskTable& tasks, const Siblings& siblings,
              Market& market)
      : context_(context), directory_(directory), tasks_(tasks), siblings_(siblings), market_(market) {}

  /// Answers the agent's report on each of its seats, and sends it its notices.
  void on_presence(const AgentDirectory::Present& agent);
  void on_woken(TimePoint due) { windows_ended_ = windows_.expire(due); }
  void on_beat();
  /// After every event: tells agents, unasked, of the tasks that have news for them.
  void announce();
  std::optional<TimePoint> next_wake() const { return windows_.next_expiry(); }

 private:
  Admission admit(const Presence& applicant, const SeatReport& application);
  Demand vacancy_for(const Presence& agent, const TaskState& state) const;
  /// Zero unless several tasks run, and need over half of the pool between them.
  double share_in_a_busy_pool() const;
  /// Of the tasks with no budget that have room, the most appealing first.
  std::vector<Notice> notices();
  std::vector<Notice> notices_for(const Presence& agent, const std::vector<Notice>& notices) const;
  void send_notices(const AgentDirectory::Present& agent, std::vector<Notice> notices);
  void announce_market();

  BoardContext& context_;
  AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  Market& market_;
  std::set<TaskId> maybe_vacant_;  // Most open tasks are full, and are looked at only with news and at each beat.
  double share_ = 0;               // As of the last beat.
  PriorityWindows windows_;
  std::set<TaskId> windows_ended_;
};

}  // namespace artel
