#pragma once

#include "board/invitations/core_transfers.hpp"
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
  void on_query(const Address& user, const QueueQuery& query);
  std::vector<RecentUse> recent_use() const { return queue_.usages().recent_use(); }
  void on_woken(TimePoint due) { windows_ended_ = windows_.expire(due); }
  void on_beat();
  /// So that a change which nothing announced is still seen in time.
  void review(TaskId task) { queue_.review(task); }
  /// After every event: tells agents, unasked, of the tasks that have news for them.
  void announce();
  std::optional<TimePoint> next_wake() const { return windows_.next_expiry(); }

 private:
  Admission admit(const Presence& applicant, const SeatReport& application);
  Demand vacancy_for(const Presence& agent, const TaskState& state) const;
  void refresh_queue();
  std::vector<Entitlement> first_for(const Presence& agent) const;
  /// After those of the tasks that were sold to its cluster.
  Notices notices_for(const Presence& agent, std::vector<Entitlement> first) const;
  void announce_market();

  BoardContext& context_;
  AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  Market& market_;
  TaskQueue queue_{context_, directory_, tasks_};
  CoreTransfers transfers_{context_, directory_, tasks_, queue_};
  PriorityWindows windows_;
  std::set<TaskId> windows_ended_;
};

}  // namespace artel
