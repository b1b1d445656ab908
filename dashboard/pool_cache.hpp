#pragma once

#include <list>

#include "dashboard/drawn_graph.hpp"
#include "lib/client/timeline_follower.hpp"

namespace artel::cli {

/// What was asked for is not there.
class NotFound : public Error {
 public:
  using Error::Error;
};

/// A task that somebody is looking at.
class WatchedTask {
 public:
  WatchedTask(Connection& connection, const Summary& summary);

  TaskId id() const { return status_.summary.task; }
  const TimelineFollower& follower() const { return follower_; }
  const View& view() const { return follower_.follower().view(); }
  const DrawnGraph& drawn() const { return drawn_; }
  const Status& status() const { return status_; }
  /// Differs whenever positions in the graph or the timeline may mean something else.
  std::uint32_t edition() const { return edition_; }

  /// Reads from the board, unless it has just done so, and for no longer than the other viewers can wait.
  void refresh(const std::vector<AgentInfo>& agents);

  std::shared_ptr<const std::string> graph_json;  // Of this edition, once somebody has asked.
  TimePoint last_used;
  TimePoint awaited_until;  // Till then, somebody who reads its timeline may come back for more.

 private:
  TimelineFollower follower_;
  Status status_;
  std::uint32_t edition_;
  DrawnGraph drawn_{view().graph()};
  TimePoint stale_at_;
};

/// What the dashboard knows of its pool. However many viewers there are, it asks the boards one thing at a time, and
/// each thing only a few times a second. Calls throw as Connection's do, but wait for no board to come back.
class PoolCache {
 public:
  static constexpr Duration freshness = 250ms;
  static constexpr std::size_t subtasks_max = 250'000;

  PoolCache(Loop& loop, const Pool& pool);

  Connection& connection() { return connection_; }
  const Directory& directory();
  const std::vector<AgentInfo>& agents() { return directory().agents; }
  /// Newest first.
  const std::vector<Summary>& tasks();
  /// By id, prefix or `last`. Throws NotFound, or InputError if it is too large. The reference lasts until the next
  /// call.
  WatchedTask& task(const std::string& id);
  /// Those of the newest open tasks, as many as can be followed cheaply.
  std::vector<Status> open_tasks();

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
  std::list<WatchedTask> watched_;  // The latest used first.
};

}  // namespace artel::cli
