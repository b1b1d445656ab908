#include "lib/plan/planners/chains.hpp"

#include <boost/graph/depth_first_search.hpp>
#include <queue>

#include "lib/plan/planners/calendar.hpp"
#include "lib/plan/planners/listing.hpp"

namespace artel::planning {
namespace {

/// The longest paths through the jobs that are still free. Each is measured again only when it is asked for.
class FreePaths {
 public:
  explicit FreePaths(const Model& model)
      : model_(model), is_free_(model.size(), true), lengths_(model.size()), colours_(model.size(), stale) {}

  bool is_free(JobId job) const { return is_free_[job]; }

  double length_into(JobId job) {
    if (colours_[job] == stale) {
      boost::depth_first_visit(model_.ancestry(), index_of(job), Measurer{.paths = this}, colours_.data());
    }
    return lengths_[job];
  }

  /// On the longest path into a job that has been measured.
  JobId before(JobId job) const {
    JobId best = no_job;
    for (const Arc& parent : model_.parents(job)) {
      if (!is_free_[parent.job]) continue;
      if (best == no_job || lengths_[parent.job] > lengths_[best]) best = parent.job;
    }
    return best;
  }

  void take(JobId job) {
    is_free_[job] = false;
    colours_[job] = boost::black_color;
    for (std::vector<JobId> changed{job}; !changed.empty();) {
      const JobId parent = changed.back();
      changed.pop_back();
      for (const Arc& child : model_.children(parent)) {
        if (!is_free_[child.job] || colours_[child.job] == stale) continue;
        colours_[child.job] = stale;
        changed.push_back(child.job);
      }
    }
  }

 private:
  static constexpr boost::default_color_type stale = boost::white_color;

  struct Measurer : boost::default_dfs_visitor {
    FreePaths* paths = nullptr;

    void finish_vertex(std::size_t vertex, const Ancestry& /*unused*/) const {
      const auto job = static_cast<JobId>(vertex);
      const JobId parent = paths->before(job);
      paths->lengths_[job] = paths->model_.shortest(job) + (parent == no_job ? 0 : paths->lengths_[parent]);
    }
  };

  const Model& model_;
  Table<JobId, bool> is_free_;
  Table<JobId, double> lengths_;
  Table<JobId, boost::default_color_type> colours_;
};

class Claimer {
 public:
  Claimer(const Model& model, double deadline)
      : model_(model),
        deadline_(deadline),
        paths_(model),
        by_strength_(model.crew()),
        backward_(index_of(model.nowhere()) + 1),
        claims_(model.size()) {
    const auto& workers = model.problem().workers;
    std::ranges::stable_sort(by_strength_, std::greater{}, [&](WorkerId worker) { return workers[worker].speed; });
    for (const WorkerId worker : by_strength_) {
      for (const double free_at : workers[worker].cores_free_at) backward_[worker].add_core(-deadline, -free_at);
    }
    for (const JobId job : model.jobs()) {
      claims_[job].soonest_end = model.soonest_end(job);
      if (model.children(job).empty()) leads_.emplace(deadline, -paths_.length_into(job), job);
    }
  }

  std::vector<Chain> claim_all() {
    std::vector<Chain> chains;
    while (!leads_.empty()) {
      const auto [due, length, last] = leads_.top();
      leads_.pop();
      if (!paths_.is_free(last)) continue;
      if (-paths_.length_into(last) > length) {
        leads_.emplace(due, -paths_.length_into(last), last);
      } else {
        chains.push_back(claim_path_into(last));
      }
    }
    return chains;
  }

 private:
  struct Claim {
    std::optional<WorkerId> worker;
    double start = never;
    double soonest_end = 0;  // Jobs run as soon as they can, so what follows need not wait for the planned date.
  };
  /// A free job that a claimed one waits on: that one's planned start, and minus the length of the path.
  using Lead = std::tuple<double, double, JobId>;

  Chain claim_path_into(JobId last) {
    Chain chain;
    std::vector<WorkerId> takers = by_strength_;
    for (JobId job = last; job != no_job; job = paths_.before(job)) {
      const auto is_unfit = [&](WorkerId worker) { return !model_.fits(job, place_of(job, worker)); };
      if (job != last && std::ranges::all_of(takers, is_unfit)) break;
      std::erase_if(takers, is_unfit);
      chain.jobs.push_back(job);
    }
    std::ranges::reverse(chain.jobs);

    const auto taker = std::ranges::find_if(takers, [&](WorkerId worker) { return date(chain.jobs, worker); });
    if (taker == takers.end()) {
      date_unclaimed(chain.jobs);
    } else {
      chain.worker = *taker;
    }
    for (const JobId job : chain.jobs) {
      const auto& [worker, start, soonest_end] = claims_[job];
      chain.starts.push_back(start);
      paths_.take(job);
      if (!worker) continue;
      const double length = model_.duration(job, *worker);
      backward_[*worker].book(openings_[chain.jobs.size() - chain.starts.size()], length, model_.cores(job, *worker));
    }
    for (const JobId job : chain.jobs) {
      for (const Arc& parent : model_.parents(job)) {
        if (paths_.is_free(parent.job)) leads_.emplace(claims_[job].start, -paths_.length_into(parent.job), parent.job);
      }
    }
    return chain;
  }

  /// Backward into the worker's gaps. False if the worker or an input would come too late for those dates.
  bool date(const std::vector<JobId>& jobs, WorkerId taker) {
    openings_.clear();
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
      const WorkerId worker = place_of(*job, taker);
      const double length = model_.duration(*job, worker);
      openings_.push_back(backward_[worker].first_opening(-due_at(*job, worker), length, model_.cores(*job, worker)));
      if (openings_.back() == never) return false;
      claims_[*job].worker = worker;
      claims_[*job].start = -openings_.back() - length;
    }
    return std::ranges::all_of(jobs, [&](JobId job) {
      const WorkerId worker = place_of(job, taker);
      double ready = model_.existing_inputs_at(job, worker);
      for (const Arc& arc : model_.parents(job)) {
        const Claim& parent = claims_[arc.job];
        ready =
            std::max(ready, parent.soonest_end + model_.transfer(arc.bytes, parent.worker.value_or(worker), worker));
      }
      claims_[job].soonest_end = ready + model_.duration(job, worker);
      return ready <= claims_[job].start + instant;
    });
  }

  /// As for a taker that may yet come, so that what leads into it has dates too.
  void date_unclaimed(const std::vector<JobId>& jobs) {
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
      claims_[*job] = {std::nullopt, due_at(*job, std::nullopt) - model_.shortest(*job), model_.soonest_end(*job)};
    }
  }

  double due_at(JobId job, std::optional<WorkerId> worker) const {
    double due = deadline_;
    for (const Arc& arc : model_.children(job)) {
      const Claim& child = claims_[arc.job];
      due = std::min(due,
                     child.start - (worker && child.worker ? model_.transfer(arc.bytes, *worker, *child.worker) : 0));
    }
    return due;
  }

  WorkerId place_of(JobId job, WorkerId taker) const {
    return model_.problem().jobs[job].is_junction ? model_.nowhere() : taker;
  }

  const Model& model_;
  double deadline_;
  FreePaths paths_;
  std::vector<WorkerId> by_strength_;
  Table<WorkerId, Calendar> backward_;  // Of negated times, so that the first opening is the latest.
  std::vector<double> openings_;        // In those, for the chain last dated, from its end.
  Table<JobId, Claim> claims_;
  std::priority_queue<Lead, std::vector<Lead>, std::greater<>> leads_;
};

}  // namespace

std::vector<Chain> claim_chains(const Problem& problem, double deadline) {
  const Model model(problem);
  return Claimer(model, deadline).claim_all();
}

Plan plan_by_chains(const Model& model, double deadline) {
  Table<JobId, Listed> list(model.size());
  for (const Chain& chain : Claimer(model, deadline).claim_all()) {
    for (std::size_t link = 0; link < chain.jobs.size(); ++link) {
      list[chain.jobs[link]] = {{chain.starts[link], 0}, chain.worker};
    }
  }
  // A chain that was claimed later may need a job sooner than that job's own chain does.
  for (auto job = model.in_order().rbegin(); job != model.in_order().rend(); ++job) {
    double& start = list[*job].turn.first;
    for (const Arc& child : model.children(*job)) {
      start = std::min(start, list[child.job].turn.first - model.shortest(*job));
    }
    list[*job].latest_start = start;
  }
  return plan_from_list(model, list);
}

}  // namespace artel::planning
