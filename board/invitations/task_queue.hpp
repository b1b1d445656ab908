#pragma once

#include <functional>
#include <map>
#include <set>

#include "board/invitations/usages.hpp"
#include "board/task_table.hpp"

namespace artel {

/// The open tasks that have no budget, with their vacancies, in the order in which they get cores. It is kept up to
/// date by what changes, so that an agent's report costs the same however many tasks wait.
class TaskQueue {
 public:
  TaskQueue(const BoardContext& context, const AgentDirectory& directory, TaskTable& tasks)
      : context_(context), directory_(directory), tasks_(tasks) {}

  /// Call it when the task's state, demand or seats may have changed.
  void review(TaskId task);
  void on_beat();
  /// Cores that are on their way to a task count as held; a negative number, on their way from it.
  void add_pending(TaskId task, std::int64_t cores);

  std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  bool contains(TaskId task) const { return entries_.contains(task); }
  const Usages& usages() const { return usages_; }
  /// Null unless the task has room for somebody, or will once it is founded.
  const Demand* vacancy_of(TaskId task) const;
  Entitlement entitlement_of(const TaskState& state) const;
  /// About `most` of the first tasks that could use the agent, were all its cores free, in the order of `goes_first`.
  std::vector<Entitlement> first_for(const Resources& agent, std::size_t most,
                                     const std::function<bool(TaskId)>& is_listed) const;
  /// Visits the tasks that go before this one and have some such needs, in order within each class of them. The rest of
  /// a class is left out once `visit` gives false.
  void for_each_before(const Entitlement& task, const std::function<bool(const Resources&)>& competes,
                       const std::function<bool(Entitlement)>& visit) const;

 private:
  /// Tasks of one user that fit the same agents. However many are in one class, another's are still heard of.
  struct Class {
    std::string user;
    std::vector<Resources> needs;
    bool admits_without_cores = false;

    auto operator<=>(const Class&) const = default;
  };
  using Seniority = std::tuple<std::int32_t, TimePoint, TaskId>;
  struct Line {
    std::set<TaskOrder> order;
    std::set<Seniority> without_cores;
    TaskId oldest{};  // Of those, at the last beat.
    TimePoint oldest_since;
    bool is_oldest_overdue = false;
  };
  struct Entry {
    Usages::Part part;
    Demand vacancy;
    std::optional<std::map<Class, Line>::iterator> line;
    TaskOrder order;
    Seniority seniority;
    std::optional<TimePoint> deadline;
  };

  void take_out(const Entry& entry, TaskId task);
  void line_up(const TaskState& state, Entry& entry);

  const BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  Usages usages_;
  std::map<TaskId, Entry> entries_;
  std::map<Class, Line> lines_;
  std::map<TaskId, std::int64_t> pending_;
  std::set<std::pair<TimePoint, TaskId>> deadlines_;
};

}  // namespace artel
