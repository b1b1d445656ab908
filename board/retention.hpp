#pragma once

#include "board/market/market.hpp"

namespace artel {

/// Forgets the tasks that have been kept long enough, and has the host delete what is no longer needed.
class Retention {
 public:
  Retention(BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, const Siblings& siblings,
            Followers& followers, Market& market)
      : context_(context),
        directory_(directory),
        tasks_(tasks),
        siblings_(siblings),
        followers_(followers),
        market_(market) {}

  /// The task must not be waiting for the disk.
  void forget(TaskId task);
  void release_parked(TaskState& state);
  void release_replaced(TaskState& state);
  void sweep_if_due();

 private:
  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  Followers& followers_;
  Market& market_;
  Sweep next_sweep_;
  TimePoint sweep_due_ = TimePoint::min();
  TimePoint idle_sweep_due_ = TimePoint::min();
};

}  // namespace artel
