#include <fmt/core.h>

#include "lib/base/error.hpp"
#include "lib/plan/planners/cores.hpp"
#include "lib/plan/planners/planners.hpp"
#include "lib/plan/planners/search.hpp"

namespace artel::planning {
namespace {

constexpr std::uint64_t exhaustive_steps_max = 300'000'000;

bool are_alike(const Model& model, JobId one, JobId other) {
  const Job& first = model.problem().jobs[one];
  const Job& second = model.problem().jobs[other];
  return first.work == second.work && first.kind == second.kind && first.is_junction == second.is_junction &&
         first.existing_inputs == second.existing_inputs && model.parents(one) == model.parents(other) &&
         model.children(one) == model.children(other);
}

bool are_alike(const Model& model, WorkerId one, WorkerId other) {
  const auto& workers = model.problem().workers;
  return workers.contains(other) && workers[one] == workers[other] &&
         std::ranges::all_of(model.in_order(), [&](JobId job) {
           return model.cores(job, one) == model.cores(job, other) &&
                  model.duration(job, one) == model.duration(job, other) &&
                  model.existing_inputs_at(job, one) == model.existing_inputs_at(job, other);
         });
}

/// For each, the last earlier one that could stand in for it, and so may as well come first.
template <class Id>
Table<Id, std::optional<Id>> twins_among(const Model& model, std::size_t count) {
  Table<Id, std::optional<Id>> twins(count);
  for (const Id id : twins.ids()) {
    for (std::size_t earlier = index_of(id); earlier > 0 && !twins[id]; --earlier) {
      if (are_alike(model, static_cast<Id>(earlier - 1), id)) twins[id] = static_cast<Id>(earlier - 1);
    }
  }
  return twins;
}

/// Adds jobs in the order of starting, each as soon as its worker allows. Some such order is optimal.
class Brancher {
 public:
  Brancher(const Model& model, Plan start)
      : model_(model),
        best_(std::move(start)),
        slots_(model.size()),
        is_placed_(model.size()),
        jobs_on_(index_of(model.nowhere()) + 1),
        twin_jobs_(twins_among<JobId>(model, model.size())),
        twin_workers_(twins_among<WorkerId>(model, jobs_on_.size())),
        cores_(model) {}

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
      if (const auto twin = twin_jobs_[job]; twin && !is_placed_[*twin]) continue;
      for (const WorkerId host : model_.hosts(job)) {
        if (const auto twin = twin_workers_[host]; twin && jobs_on_[*twin] == 0) continue;
        const std::uint32_t cores = model_.cores(job, host);
        const double start = std::max(model_.ready_at(job, host, slots_), cores_.free_at(host, cores));
        const Slot slot{host, start, start + model_.duration(job, host)};
        steps_ += 1 + model_.parents(job).size();
        if (std::max(makespan, slot.end + model_.least_after(job)) >= target() || !follows(job, slot, latest)) continue;
        const std::span<Cores::Core> own = cores == 0 ? std::span<Cores::Core>() : cores_.of(host);
        if (own.size() == 1 && could_precede(job, slot, own.front().job)) continue;
        saved.assign(own.begin(), own.end());
        cores_.occupy(job, slot, cores);
        slots_[job] = slot;
        is_placed_[job] = true;
        ++jobs_on_[host];
        branch(job, left - 1, std::max(makespan, slot.end));
        --jobs_on_[host];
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

  /// So is one order of neighbours on a core that could trade places with nothing else changed.
  bool could_precede(JobId job, const Slot& slot, JobId before) const {
    return before != no_job && job < before && slots_[before].start < slot.start &&
           model_.children(job) == model_.children(before) &&
           model_.ready_at(job, slot.worker, slots_) <= slots_[before].start;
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
  Table<JobId, bool> is_placed_;
  Table<WorkerId, std::size_t> jobs_on_;
  Table<JobId, std::optional<JobId>> twin_jobs_;
  Table<WorkerId, std::optional<WorkerId>> twin_workers_;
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
