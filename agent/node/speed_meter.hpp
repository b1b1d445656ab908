#pragma once

#include <deque>
#include <optional>

#include "lib/base/time.hpp"

namespace artel {

/// A node's speed, measured as it works. It moves only on clear evidence, for a change costs a reshuffle.
class SpeedMeter {
 public:
  /// Anything shorter measures overhead.
  static constexpr Duration telling_time = 100ms;

  explicit SpeedMeter(double speed) : nominal_(speed), lasting_(speed), speed_(speed) {}

  /// A run took `took`, where its siblings take `work` at speed 1. It is confirmed if another node kept that pace
  /// meanwhile; otherwise the work may have changed, and not the node.
  void ran(Duration work, Duration took, bool is_confirmed, TimePoint now);
  /// A run had not ended after `took`, when a later one elsewhere had done it all, in `work` at speed 1.
  void was_overtaken(Duration work, Duration took, TimePoint now);
  void on_beat(TimePoint now, bool has_a_seat);

  double speed() const { return speed_; }

 private:
  /// A slow node may get no more runs to clear itself with, so a verdict that it crawls lapses.
  struct Slowdown {
    double speed_before = 1;
    TimePoint until;
    bool is_proven = false;  // Otherwise its subtasks may just have been long, and it lapses with their task too.
  };
  struct Sample {
    double speed = 1;
    bool is_confirmed = false;
  };
  void move_to(double speed);
  void slow_down_for_a_while(double speed, Duration lost, TimePoint now, bool is_proven);

  double nominal_;
  /// What the next task starts from. It is never above the nominal speed: a node that was wrongly taken for fast would
  /// get all the work, and so never be compared with another again.
  double lasting_;
  double speed_;
  std::deque<Sample> samples_;
  std::optional<Slowdown> slowdown_;
  TimePoint last_usual_run_;  // When it began.
  TimePoint slow_until_;      // Unless a further run shows that it is below its nominal speed.
  int slowdowns_ = 0;
};

}  // namespace artel
