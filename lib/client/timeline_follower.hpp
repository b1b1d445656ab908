#pragma once

#include "lib/client/follower.hpp"
#include "lib/report/timeline.hpp"

namespace artel {

/// Follows a task, and keeps its timeline.
class TimelineFollower {
 public:
  TimelineFollower(Connection& connection, const Summary& summary);

  /// Reads a page, unless the task has ended, and gives its events.
  std::vector<TaskEvent> read(Follower::Patience patience);

  const Follower& follower() const { return follower_; }
  const Timeline& timeline() const { return timeline_; }
  /// An agent's name, or `board`.
  std::string source_of(const Timeline::Transfer& transfer) const;

 private:
  Timeline timeline_;
  Follower follower_;
};

}  // namespace artel
