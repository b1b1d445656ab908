#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "agent/community/replica.hpp"

namespace artel {

/// The files that reused subtasks once made, that are wanted now, and that no member has.
std::vector<Digest> sought_files(const View& view);

/// Holds a reused subtask back from running again, while the pool is asked who still has what it made.
class CacheLookup {
 public:
  explicit CacheLookup(const Replica& replica) : replica_(replica) {}

  void reconsider(SubtaskId subtask);
  bool holds_back(SubtaskId subtask) const;
  bool is_on() const { return held_ > 0; }
  /// The subtasks whose files nobody has come forward with in time.
  std::vector<SubtaskId> take_released();
  std::optional<TimePoint> next_wake() const;

 private:
  const Replica& replica_;
  std::unordered_map<SubtaskId, bool> is_held_;
  std::size_t held_ = 0;
  bool are_rounds_gone_ = false;  // The earlier task has settled them, and each would be waited for in turn.
  std::deque<std::pair<TimePoint, SubtaskId>> since_;
  TimePoint last_find_ = TimePoint::min();  // While holders keep coming, more may be on their way.
};

}  // namespace artel
