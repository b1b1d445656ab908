#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "lib/plan/planners/problem.hpp"

// The rules of a plan, stated afresh: this shares no code with the planners.
namespace artel::planning {

class Validator {
 public:
  Validator(const Problem& problem, const Plan& plan) : problem_(problem), plan_(plan) {}

  /// Empty for a sound plan.
  std::string fault() const {
    if (plan_.slots.size() != problem_.jobs.size()) return "a job has no slot";
    double latest = 0;
    for (const JobId job : problem_.jobs.ids()) {
      if (!problem_.jobs[job].is_junction && !is_fit(job)) return "a worker does not fit";
      latest = std::max(latest, plan_.slots[job].end);
    }
    for (const JobId job : problem_.jobs.ids()) {
      const Slot& slot = plan_.slots[job];
      if (!(std::abs(slot.end - slot.start - length_of(job)) < slack)) return "a job has the wrong length";
      if (slot.start < inputs_arrive(job) - slack) return "a job starts before its inputs arrive";
      if (is_crowded(job)) return "a worker has too few cores";
    }
    return std::abs(latest - plan_.makespan) < slack ? "" : "the makespan is not the latest end";
  }

 private:
  static constexpr double slack = 1e-6;

  Affinity aptitude_of(JobId job) const {
    const std::optional<KindId>& kind = problem_.jobs[job].kind;
    return kind ? problem_.kinds[*kind][plan_.slots[job].worker] : Affinity{};
  }

  bool is_fit(JobId job) const {
    return problem_.workers.contains(plan_.slots[job].worker) && aptitude_of(job).cores > 0;
  }

  double length_of(JobId job) const {
    if (problem_.jobs[job].is_junction) return 0;
    return problem_.jobs[job].work * aptitude_of(job).slowdown / problem_.workers[plan_.slots[job].worker].speed;
  }

  double inputs_arrive(JobId id) const {
    const Job& job = problem_.jobs[id];
    const WorkerId here = plan_.slots[id].worker;
    double last = 0;
    const auto arrives = [&](double made, std::uint64_t bytes, const std::vector<WorkerId>& holders) {
      if (!job.is_junction && std::ranges::count(holders, here) == 0) {
        double rate = problem_.workers[here].bytes_per_second;
        if (!holders.empty()) rate = std::min(rate, problem_.workers[holders.front()].bytes_per_second);
        made += problem_.latency + (static_cast<double>(bytes) / rate);
      }
      last = std::max(last, made);
    };
    for (const ExistingInput& input : job.existing_inputs) arrives(input.ready_at, input.bytes, input.holders);
    for (const Edge& edge : job.parents) {
      const Slot& parent = plan_.slots[edge.parent];
      const bool is_nowhere = problem_.jobs[edge.parent].is_junction;
      arrives(parent.end, edge.bytes, is_nowhere ? std::vector<WorkerId>() : std::vector{parent.worker});
    }
    return last;
  }

  /// As it starts. A job of no length may sit between two others, but not inside one.
  bool is_crowded(JobId job) const {
    if (problem_.jobs[job].is_junction) return false;
    const Slot& slot = plan_.slots[job];
    std::int64_t spare = std::ranges::count_if(problem_.workers[slot.worker].cores_free_at,
                                               [&](double free_at) { return free_at < slot.start + slack; });
    const double started_by = slot.start + (length_of(job) < slack ? -slack : slack);
    for (const JobId other : problem_.jobs.ids()) {
      const Slot& rival = plan_.slots[other];
      if (other == job || problem_.jobs[other].is_junction || rival.worker != slot.worker) continue;
      if (rival.start < started_by && rival.end > slot.start + slack) spare -= aptitude_of(other).cores;
    }
    return spare < aptitude_of(job).cores;
  }

  const Problem& problem_;
  const Plan& plan_;
};

inline std::string fault_in(const Problem& problem, const Plan& plan) { return Validator(problem, plan).fault(); }

}  // namespace artel::planning
