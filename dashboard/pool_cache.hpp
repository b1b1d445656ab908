#pragma once

#include <list>

#include "dashboard/watched_task.hpp"

namespace artel::cli {

/// The first of the open ones among these, which come newest first: those that hold cores, then the others, and of each
/// the oldest first.
std::vector<Summary> open_in_order(const std::vector<Summary>& tasks, std::size_t most);

struct OpenTask {
  Status status;
  std::string waiting;
  std::vector<Shunned> shunned;
};

/// What the dashboard knows of its pool. However many viewers there are, it asks the boards one thing at a time, and
/// each thing only a few times a second. Calls throw as Connection's do, but wait for no board to come back.
class PoolCache {
 public:
  static constexpr std::size_t subtasks_max = 250'000;
  static constexpr std::size_t open_tasks_max = 16;

  PoolCache(Loop& loop, const Pool& pool);

  Connection& connection() { return connection_; }
  const Directory& directory();
  const std::vector<AgentInfo>& agents() { return directory().agents; }
  /// Newest first.
  const std::vector<Summary>& tasks();
  /// By id, prefix or `last`. Throws NotFound, or InputError if it is too large. The reference lasts until the next
  /// call.
  WatchedTask& task(const std::string& id);
  const Accounts& accounts();
  /// The first by `open_in_order`, as many as can be followed cheaply.
  std::vector<OpenTask> open_tasks();

  /// The latest of any task's.
  TimePoint awaited_until() const;
  void forget_unused();

 private:
  template <class Value>
  struct Recent {
    Value value;
    TimePoint stale_at;
  };

  template <class Value>
  const Value& recent(Recent<Value>& kept, Value (*ask)(Connection&));
  Summary find(const std::string& id);
  void make_room_for(const Summary& summary);

  Connection connection_;
  Recent<Directory> directory_;
  Recent<std::vector<Summary>> tasks_;
  Recent<Accounts> accounts_;
  std::list<WatchedTask> watched_;  // The latest used first.
};

}  // namespace artel::cli
