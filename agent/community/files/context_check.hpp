#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "agent/community/replica.hpp"
#include "agent/node/effect_queue.hpp"
#include "agent/node/pool_news.hpp"

namespace artel {

/// Has this node check whether the cached runs' contexts still hold, and holds a subtask back while a confirmation may
/// yet come: from us, or on a pool of unlike machines, from the agent that made the earlier run.
class ContextCheck {
 public:
  ContextCheck(Replica& replica, EffectQueue& effects, const PoolNews& pool, const Resources& own)
      : replica_(replica), effects_(effects), pool_(pool), own_(own) {}

  /// Starts a check of the subtasks that have had none, and releases what has waited long enough.
  void advance();
  void on_checked(const ContextsChecked& checked);
  void reconsider(SubtaskId subtask);

  bool holds_back(SubtaskId subtask) const { return own_deadline_ || awaited_.contains(subtask); }
  bool is_underway() const { return own_deadline_.has_value(); }
  /// The agents that subtasks wait for, and that are no members.
  std::vector<AgentTag> called() const;
  /// Whether those may have changed since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }
  /// They are to be reconsidered.
  std::vector<SubtaskId> take_released() { return std::exchange(released_, {}); }
  std::optional<TimePoint> next_wake() const;

 private:
  struct Wait {
    TimePoint since;
    std::set<SubtaskId> subtasks;
  };

  bool is_check_due() const { return !unchecked_.empty(); }
  void start_check();
  void end_own_wait();
  bool is_member(AgentTag agent) const;
  bool is_worth_waiting_for(AgentTag agent) const;
  TimePoint deadline_for(AgentTag agent, const Wait& wait) const;

  Replica& replica_;
  EffectQueue& effects_;
  const PoolNews& pool_;
  const Resources& own_;
  std::vector<SubtaskId> unchecked_;
  std::optional<std::size_t> checking_;  // While the host is looking: how many commands the graph had.
  /// Until our answer, nothing starts here, since it could change what we look at.
  std::optional<TimePoint> own_deadline_;
  std::map<AgentTag, Wait> waits_;
  std::map<SubtaskId, AgentTag> awaited_;
  std::set<AgentTag> given_up_;
  std::vector<SubtaskId> released_;
  bool has_changed_ = false;
};

}  // namespace artel
