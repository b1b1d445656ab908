#pragma once

#include <functional>
#include <map>

#include "lib/base/time.hpp"

namespace artel::sim {

/// True time, which no node sees. Actions due at the same moment run in the order in which they were scheduled.
class EventQueue {
 public:
  Duration now() const { return now_; }
  void after(Duration delay, std::function<void()> action) { due_.emplace(now_ + delay, std::move(action)); }

  /// Runs the next action, unless that lies beyond `limit`: then it moves time to the limit and returns false.
  bool step(Duration limit) {
    if (due_.empty() || due_.begin()->first > limit) {
      now_ = limit;
      return false;
    }
    const auto next = due_.extract(due_.begin());
    now_ = next.key();
    next.mapped()();
    return true;
  }

 private:
  Duration now_{};
  std::multimap<Duration, std::function<void()>> due_;
};

/// A node's own clock.
struct Clock {
  Duration offset{};
  double rate = 1;

  TimePoint read(Duration true_time) const { return TimePoint(offset + from_seconds(to_seconds(true_time) * rate)); }
  /// Rounded up, so that a timer never fires early.
  Duration until(TimePoint time, Duration true_time) const {
    return from_seconds(std::max(to_seconds(time - read(true_time)), 0.0) / rate) + 2us;
  }
};

}  // namespace artel::sim
