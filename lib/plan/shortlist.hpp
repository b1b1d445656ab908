#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "lib/plan/list_planner.hpp"
#include "lib/plan/tuning.hpp"

namespace artel {

/// The workers that are worth weighing for a piece of work: all of a few, and of a crowd those who are free first. A
/// choice so costs no more with thousands of workers than with dozens.
class Shortlist {
 public:
  explicit Shortlist(const Table<WorkerId, Offer>& workers) {
    for (const WorkerId worker : workers.ids()) order_.insert(keys_.emplace_back(0, -workers[worker].speed, worker));
  }

  void set_busy_until(WorkerId worker, double seconds) {
    auto node = order_.extract(keys_[index_of(worker)]);
    std::get<0>(node.value()) = std::get<0>(keys_[index_of(worker)]) = seconds;
    order_.insert(std::move(node));
  }

  /// Calls `weigh` for workers that fit, perhaps twice. The favoured are those who have the work or its files.
  void for_each(const std::vector<WorkerId>& favoured, const auto& fits, const auto& weigh) const {
    std::size_t weighed = 0;
    for (auto next = order_.begin(); next != order_.end(); ++next) {
      if (weighed == workers_weighed_max) return for_each_of(favoured, fits, weigh);
      if (!fits(std::get<WorkerId>(*next))) continue;
      weigh(std::get<WorkerId>(*next));
      ++weighed;
    }
  }

 private:
  using Key = std::tuple<double, double, WorkerId>;  // Busy until, and then the faster first.

  static void for_each_of(const std::vector<WorkerId>& workers, const auto& fits, const auto& weigh) {
    for (std::size_t index = 0; index < std::min(workers.size(), workers_weighed_max); ++index) {
      if (fits(workers[index])) weigh(workers[index]);
    }
  }

  std::vector<Key> keys_;  // By worker.
  std::set<Key> order_;
};

}  // namespace artel
