#pragma once

#include <optional>
#include <string>

#include "agent/node/node.hpp"

namespace artel {

/// When an agent gives its node back, for good or while the owner needs it, and how long each step may take. Its
/// seats see `Node::withdrawing`, and leave by themselves once they owe nothing.
class Withdrawal {
 public:
  explicit Withdrawal(Node& node) : node_(node), limits_(node.config.limits) {}

  void on_booted();
  /// `reason` goes on from the agent's name, as in "was drained".
  void leave_for_good(const std::string& reason);
  void leave_at_once();
  void on_owner(bool active);
  /// Begins what the clock makes due, and stops the runs whose grace is over.
  void advance(bool has_work);
  std::optional<TimePoint> next_wake() const;

  bool is_for_good() const { return for_good_; }
  /// Seats must now be left, whatever they hold.
  bool is_overdue() const { return deadlines_ && node_.clock.now >= deadlines_->seats; }
  /// The agent must now exit, whatever is unsaid.
  bool is_out_of_time() const { return limit_ && node_.clock.now >= limit_->exit; }

 private:
  struct Deadlines {
    TimePoint runs;
    TimePoint seats;
  };
  struct Limit {
    TimePoint begin;
    Deadlines deadlines;
    TimePoint exit;
  };

  void pause_until(std::optional<TimePoint> time);
  void withdraw(const std::string& reason);

  Node& node_;
  const OwnerLimits& limits_;
  std::optional<Deadlines> deadlines_;  // While it is withdrawing, and its runs are not paused.
  std::optional<TimePoint> paused_until_;
  std::optional<Limit> limit_;
  TimePoint last_work_;
  bool for_good_ = false;
  bool runs_stopped_ = false;
};

}  // namespace artel
