#pragma once

#include "lib/plan/planners/cores.hpp"

namespace artel::planning {

/// A plan that a search changes: a worker for each job, and one order of all jobs, in which each starts as soon as
/// it can. Some such sequence is optimal. Changes are pending until they are kept or dropped.
class Sequence {
 public:
  Sequence(const Model& model, const Plan& plan);

  const Plan& plan() const { return kept_; }
  JobId at(std::size_t position) const { return order_[position]; }
  std::size_t position_of(JobId job) const { return positions_[job]; }
  WorkerId worker_of(JobId job) const { return slots_[job].worker; }
  /// Those that cannot end later without the plan doing so.
  const std::vector<JobId>& critical() const { return critical_; }
  /// The first and the last position that keep a job between its parents and its children.
  std::pair<std::size_t, std::size_t> leeway(JobId job);
  std::uint64_t steps() const { return steps_; }

  /// Does nothing if the worker does not fit.
  void assign(JobId job, WorkerId worker);
  /// Within its leeway.
  void shift(JobId job, std::size_t position);
  /// Each within its leeway.
  void trade_positions(JobId one, JobId other);

  /// The makespan with the changes. It is `never` if there are none, or as soon as it looks like passing the limit.
  double forecast(double limit);
  /// After a forecast that was not `never`.
  void keep();
  void drop();

 private:
  void touch(std::size_t position);
  void put(JobId job, std::size_t position);
  double rewind();
  void sort_by_start();
  void replay();
  void find_tails();

  const Model& model_;
  Plan kept_;
  std::vector<JobId> kept_order_;
  std::vector<JobId> critical_;
  Table<JobId, double> tails_;  // From a job's start to the plan's end, along the jobs that wait for it.
  Table<JobId, JobId> core_from_;

  Table<JobId, Slot> slots_;
  std::vector<JobId> order_;
  Table<JobId, std::size_t> positions_;
  // The changes lie between these positions, and a forecast has reached the third.
  std::size_t changed_from_ = 0;
  std::size_t changed_until_ = 0;
  std::size_t timed_until_ = 0;

  Cores cores_;
  // The cores and the latest end before every so many positions, so that a forecast starts near the first change.
  std::size_t stride_;
  std::vector<Cores::Core> saved_cores_;
  std::vector<double> saved_ends_;
  std::uint64_t steps_ = 0;
};

}  // namespace artel::planning
