#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "board/invitations/audience.hpp"

namespace artel {

/// Lets the agents that fit a task best hear of it first. The others hear a moment later, if it still has room, so the
/// best cost a task no delay, and one that does not answer costs it little.
class PriorityWindows {
 public:
  /// Opens windows for the tasks in `news`, and adds to it those whose first recipients have changed. The notices come
  /// in the order of `goes_first`, and each agent's free cores count for the first that they suit.
  void update(std::span<const Notice> notices, const AgentDirectory& directory, const Audience& audience,
              std::set<TaskId>& news, TimePoint until);
  /// Returns the tasks of which everybody may now hear.
  std::set<TaskId> expire(TimePoint now);

  std::set<TaskId> open() const;
  bool may_hear(TaskId task, std::uint64_t instance) const;
  std::optional<TimePoint> next_expiry() const;

 private:
  struct Window {
    std::set<std::uint64_t> first;
    TimePoint until;
  };
  std::map<TaskId, Window> windows_;
};

}  // namespace artel
