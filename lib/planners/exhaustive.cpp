#include <fmt/core.h>

#include "lib/base/error.hpp"
#include "lib/planners/cores.hpp"
#include "lib/planners/planners.hpp"
#include "lib/planners/search.hpp"

namespace artel::planning {
namespace {

constexpr std::uint64_t exhaustive_steps_max = 1'000'000'000;

/// Adds jobs in the order of starting, each as soon as its worker allows. Some such order is optimal.
class Brancher {
 public:
  Brancher(const Model& model, const Plan& start)
      : model_(model), best_(start), slots_(model.size()), is_placed_(model.size()), cores_(model) {}

  Plan search() {
    branch(no_job, model_.size(), 0);
    return best_;
  }

 private:
  void branch(JobId latest, std::size_t left, double makespan) {
    if (left == 0) {
      best_ = {slots_, makespan};
      return;
    }
    if (!may_improve(latest == no_job ? 0 : slots_[latest].start)) return;
    std::vector<Cores::Core> saved;
    for (const JobId job : model_.in_order()) {
      const auto is_placed = [&](const Arc& parent) -> bool { return is_placed_[parent.job]; };
      if (is_placed_[job] || !std::ranges::all_of(model_.parents(job), is_placed)) continue;
      for (const WorkerId host : model_.hosts(job)) {
        const std::uint32_t cores = model_.cores(job, host);
        const double start = std::max(model_.ready_at(job, host, slots_), cores_.free_at(host, cores));
        const Slot slot{host, start, start + model_.duration(job, host)};
        steps_ += 1 + model_.parents(job).size();
        if (std::max(makespan, slot.end + model_.least_after(job)) >= target() || !follows(job, slot, latest)) continue;
        const std::span<Cores::Core> own = cores == 0 ? std::span<Cores::Core>() : cores_.of(host);
        saved.assign(own.begin(), own.end());
        cores_.occupy(job, slot, cores);
        slots_[job] = slot;
        is_placed_[job] = true;
        branch(job, left - 1, std::max(makespan, slot.end));
        is_placed_[job] = false;
        std::ranges::copy(saved, own.begin());
      }
    }
  }

  /// Of the orders of jobs that start together, one is enough.
  bool follows(JobId job, const Slot& slot, JobId latest) const {
    if (latest == no_job) return true;
    const Slot& before = slots_[latest];
    return slot.start > before.start || (slot.start == before.start && (job > latest || before.end == before.start));
  }

  /// Whether the jobs that are left, none starting before `now`, could each end in time, and all fit on the cores.
  bool may_improve(double now) {
    if (steps_ > exhaustive_steps_max) {
      throw InputError("there are too many ways to place these subtasks for an exhaustive search; use another method");
    }
    double load = 0;
    double least_after = never;
    for (const JobId job : model_.in_order()) {
      if (is_placed_[job]) continue;
      double soonest = never;
      for (const WorkerId host : model_.hosts(job)) {
        double start = std::max(now, cores_.free_at(host, model_.cores(job, host)));
        for (const Arc& arc : model_.parents(job)) {
          const Slot& parent = slots_[arc.job];
          start =
              std::max(start, parent.end + (is_placed_[arc.job] ? model_.transfer(arc.bytes, parent.worker, host) : 0));
        }
        soonest = std::min(soonest, start + model_.duration(job, host));
        steps_ += 1 + model_.parents(job).size();
      }
      if (soonest + model_.least_after(job) >= target()) return false;
      slots_[job].end = soonest;
      load += model_.least_load(job);
      least_after = std::min(least_after, model_.least_after(job));
    }
    for (const WorkerId worker : model_.crew()) {
      for (const Cores::Core& core : cores_.of(worker)) {
        const double idle = target() - least_after - std::max(now, core.free_at);
        load -= std::max(idle, 0.0) * model_.problem().workers[worker].speed;
        ++steps_;
      }
    }
    return load <= 0;
  }

  double target() const { return best_.makespan * (1 - instant); }

  const Model& model_;
  Plan best_;
  Table<JobId, Slot> slots_;  // For a job that is not placed, only a bound on its end.
  Table<JobId, char> is_placed_;
  Cores cores_;
  std::uint64_t steps_ = 0;
};

}  // namespace

Plan search_exhaustively(const Model& model, const Plan& start) {
  const auto jobs = static_cast<std::size_t>(std::ranges::count(model.problem().jobs, false, &Job::is_junction));
  if (jobs > exhaustive_jobs_max) {
    throw InputError(fmt::format("an exhaustive search takes at most {} subtasks, and here are {}; use another method",
                                 exhaustive_jobs_max, jobs));
  }
  return Brancher(model, start).search();
}

}  // namespace artel::planning
