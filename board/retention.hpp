#pragma once

#include <map>
#include <string>
#include "board/market/market.hpp"

namespace artel {

/// Forgets the tasks that have been kept long enough, that their users remove or that the disk has no room for, and has
/// the host delete what is no longer needed.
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

  void on_forget(const Received& received, const Forget& request);
  void on_keep_files(KeepFiles request);

  /// The stored files may have grown, or more of them may go.
  void make_measuring_due() { is_measuring_due_ = context_.config.disk.has_value(); }
  void measure_if_due();
  void on_measured(const DiskMeasured& measured);
  void on_stopping();

 private:
  void spare_reused_runs();
  std::optional<Refused> reason_to_keep(TaskId task, const std::string& user);
  void sweep_now();

  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  Followers& followers_;
  Market& market_;
  Sweep next_sweep_;
  std::map<TaskId, std::string> names_of_forgotten_;  // Since the last sweep.
  bool is_measuring_due_ = false;
  bool is_measuring_ = false;
  std::uint64_t next_measuring_beat_ = 0;
  TimePoint sweep_due_ = TimePoint::min();
  TimePoint idle_sweep_due_ = TimePoint::min();
};

}  // namespace artel
