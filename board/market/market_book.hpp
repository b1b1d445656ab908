#pragma once

#include <map>
#include <set>

#include "board/task_state.hpp"
#include "lib/market/terms.hpp"

namespace artel {

/// A board's index of its open tasks with a budget: which are for sale, and each cluster's queue. It sets no price and
/// picks no cluster. All of it follows from the records and the directory, so none of it is stored.
class MarketBook {
 public:
  MarketBook(const std::map<TaskId, TaskState>& tasks, const AgentDirectory& directory, const TimePoint& now)
      : tasks_(tasks), directory_(directory), now_(now) {}

  /// After any change of a task's record, and once it is forgotten.
  void update(TaskId task);
  /// Notices the clusters that have been unable to go on for so many beats, and those that are back.
  void on_beat(std::uint32_t patience);
  void on_joined(TaskId task, std::uint64_t instance);

  bool is_empty() const { return entries_.empty(); }
  bool contains(TaskId task) const { return entries_.contains(task); }
  /// Not yet sold, or its cluster is lost.
  bool is_for_sale(TaskId task) const;
  /// Oldest first.
  std::vector<TaskId> for_sale() const;
  market::Queue queue_of(const std::string& cluster) const;
  std::uint64_t last_place_in(const std::string& cluster) const;
  /// The clusters whose agents may have something new to hear.
  std::set<std::string> take_changed_clusters() { return std::exchange(changed_clusters_, {}); }
  void mark_changed(TaskId task);

  /// The sold tasks that an agent may join now, in their cluster's order.
  std::vector<Notice> notices_for(const Presence& agent) const;
  std::optional<market::Contract> contract_for(TaskId task) const;

 private:
  struct Entry {
    std::string cluster;  // Empty until it is sold.
    std::uint64_t place = 0;
    std::map<std::uint64_t, TimePoint> joined;  // By instance.
    std::uint32_t beats_stuck = 0;
    bool is_lost = false;
    bool is_off_plan = false;  // It is not going as quoted, so any of the cluster's agents may help.
  };
  using Members = std::vector<const Presence*>;

  const market::Award& award_of(TaskId task) const { return *tasks_.at(task).record.sale.award; }
  Members members_of(const std::string& cluster) const;
  std::uint32_t cores_held(TaskId task, std::uint64_t instance) const;
  bool can_go_on(TaskId task, const Members& members) const;
  /// Without the tags that its award rents.
  Demand waived(TaskId task, Demand demand) const;

  const std::map<TaskId, TaskState>& tasks_;
  const AgentDirectory& directory_;
  const TimePoint& now_;
  std::map<TaskId, Entry> entries_;
  std::map<std::string, std::set<std::pair<std::uint64_t, TaskId>>> queues_;
  std::set<std::string> changed_clusters_;
};

/// Empty if it is in none.
std::string_view cluster_of(const AgentInfo& agent);

}  // namespace artel
