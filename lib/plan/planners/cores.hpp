#pragma once

#include "lib/plan/planners/model.hpp"

namespace artel::planning {

/// When each core of the crew falls free, as jobs are added in the order of starting.
class Cores {
 public:
  struct Core {
    double free_at = 0;
    JobId job = no_job;  // That holds it until then.
  };

  explicit Cores(const Model& model) {
    for (const WorkerId worker : model.problem().workers.ids()) {
      firsts_.push_back(cores_.size());
      if (!std::ranges::binary_search(model.crew(), worker)) continue;
      std::vector<double> times = model.problem().workers[worker].cores_free_at;
      std::ranges::sort(times);
      for (const double free_at : times) cores_.push_back({free_at});
    }
    firsts_.push_back(cores_.size());
  }

  /// To save them, and to put them back.
  std::span<Core> all() { return cores_; }
  std::span<Core> of(WorkerId worker) {
    return all().subspan(firsts_[index_of(worker)], firsts_[index_of(worker) + 1] - firsts_[index_of(worker)]);
  }

  double free_at(WorkerId worker, std::uint32_t count) const {
    return count == 0 ? 0 : cores_[firsts_[index_of(worker)] + count - 1].free_at;
  }

  /// Takes those that fell free last of all that are free in time. Returns the job that held the last of them.
  JobId occupy(JobId job, const Slot& slot, std::uint32_t count) {
    if (count == 0) return no_job;
    const std::span<Core> own = of(slot.worker);
    if (own.size() == 1) return std::exchange(own.front(), {slot.end, job}).job;
    const auto busy = std::ranges::upper_bound(own.begin() + count, own.end(), slot.start, {}, &Core::free_at);
    const JobId before = std::prev(busy)->job;
    const auto busy_longer = std::ranges::upper_bound(busy, own.end(), slot.end, {}, &Core::free_at);
    std::fill(std::move(busy, busy_longer, busy - count), busy_longer, Core{slot.end, job});
    return before;
  }

 private:
  std::vector<Core> cores_;  // Each worker's together, rising.
  std::vector<std::size_t> firsts_;
};

}  // namespace artel::planning
