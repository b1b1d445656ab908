#pragma once

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <limits>
#include <span>

#include "lib/plan/planners/problem.hpp"

namespace artel::planning {

inline constexpr double never = std::numeric_limits<double>::infinity();
/// Times this close are equal.
inline constexpr double instant = 1e-9;
inline constexpr JobId no_job{std::numeric_limits<std::uint32_t>::max()};

/// The far end of an edge.
struct Arc {
  JobId job{};
  double bytes = 0;

  bool operator==(const Arc&) const = default;
};

/// Leads from each job to its parents.
using Ancestry = boost::compressed_sparse_row_graph<>;

/// A problem and the workers that may serve it, indexed for the planners. All costs come from here.
class Model {
 public:
  Model(const Problem& problem, std::vector<WorkerId> crew);
  /// With every worker.
  explicit Model(const Problem& problem);

  const Problem& problem() const { return problem_; }
  std::size_t size() const { return jobs_.size(); }
  IdRange<JobId> jobs() const { return jobs_.ids(); }
  const Ancestry& ancestry() const { return ancestry_; }
  /// Each after its parents.
  const std::vector<JobId>& in_order() const { return in_order_; }
  const std::vector<Arc>& parents(JobId job) const { return jobs_[job].parents; }
  const std::vector<Arc>& children(JobId job) const { return jobs_[job].children; }

  const std::vector<WorkerId>& crew() const { return crew_; }
  /// Where junctions go: it has no cores, and a link that limits nothing.
  WorkerId nowhere() const { return nowhere_; }
  /// Those of the crew that fit the job, rising.
  const std::vector<WorkerId>& hosts(JobId job) const { return hosts_[jobs_[job].kind]; }
  bool fits(JobId job, WorkerId worker) const { return worker <= nowhere_ && terms(job, worker).fits; }
  std::uint32_t cores(JobId job, WorkerId worker) const { return terms(job, worker).cores; }
  double duration(JobId job, WorkerId worker) const { return jobs_[job].work / terms(job, worker).speed; }

  double transfer(double bytes, WorkerId from, WorkerId to) const {
    if (from == to || to == nowhere_) return 0;
    return problem_.latency + (bytes * std::max(seconds_per_byte_[from], seconds_per_byte_[to]));
  }

  /// When all of a job's inputs can be on a worker, if its parents have these slots.
  double ready_at(JobId job, WorkerId worker, const Table<JobId, Slot>& slots) const {
    double ready = jobs_[job].has_existing_inputs ? existing_inputs_at(job, worker) : 0;
    for (const Arc& arc : parents(job)) {
      const Slot& parent = slots[arc.job];
      ready = std::max(ready, parent.end + transfer(arc.bytes, parent.worker, worker));
    }
    return ready;
  }
  double existing_inputs_at(JobId job, WorkerId worker) const;

  // With the best host for every job, and no waiting for cores or transfers.
  double shortest(JobId job) const { return jobs_[job].shortest; }
  double soonest_end(JobId job) const { return jobs_[job].soonest_end; }
  double least_after(JobId job) const { return jobs_[job].least_after; }

  /// The least that a job uses up of the cores' time, each core weighed by its worker's speed.
  double least_load(JobId job) const { return jobs_[job].least_load; }
  double lower_bound() const { return lower_bound_; }

 private:
  struct Terms {
    double speed = 1;
    std::uint32_t cores = 0;
    bool fits = false;
  };
  struct Indexed {
    double work = 0;
    std::uint32_t kind = 0;  // One of the problem's, or of two more: plain jobs, and junctions.
    bool has_existing_inputs = false;
    std::vector<Arc> parents;
    std::vector<Arc> children;
    double shortest = never;
    double soonest_end = never;
    double least_after = 0;
    double least_load = never;
  };

  const Terms& terms(JobId job, WorkerId worker) const {
    return terms_[(jobs_[job].kind * (index_of(nowhere_) + 1)) + index_of(worker)];
  }
  void index_kinds();
  void index_jobs();
  void find_bounds();
  double time_to_carry(double load) const;

  const Problem& problem_;
  std::vector<WorkerId> crew_;
  WorkerId nowhere_;
  Table<WorkerId, double> seconds_per_byte_;
  std::vector<Terms> terms_;
  std::vector<std::vector<WorkerId>> hosts_;
  Table<JobId, Indexed> jobs_;
  Ancestry ancestry_;
  std::vector<JobId> in_order_;
  double lower_bound_ = 0;
};

}  // namespace artel::planning
