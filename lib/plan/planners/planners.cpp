#include "lib/plan/planners/planners.hpp"

#include <numeric>

#include "lib/base/sort_unique.hpp"
#include "lib/plan/planners/chains.hpp"
#include "lib/plan/planners/listing.hpp"
#include "lib/plan/planners/search.hpp"

namespace artel::planning {
namespace {

/// A search gains nothing from more steps than this times the cube of the number of jobs.
constexpr double useful_steps_per_cube = 5000;

bool meets(const Plan& plan, double deadline) { return plan.makespan <= deadline + instant; }

void keep_better(Plan& best, Plan other) {
  if (other.makespan < best.makespan - instant) best = std::move(other);
}

/// Dates run from the deadline if that can be met, and otherwise from the best forecast.
Plan plan_chains_for(const Model& model) {
  if (const std::optional<double> deadline = model.problem().deadline) {
    if (Plan plan = plan_by_chains(model, *deadline); meets(plan, *deadline)) return plan;
  }
  return plan_by_chains(model, plan_by_heft(model).makespan);
}

Plan first_plan(const Model& model, const Search& search) {
  if (search.from && search.method != Method::automatic) return plan_like(model, *search.from);
  Plan best = plan_by_heft(model);
  if (search.method != Method::automatic) return best;
  keep_better(best, plan_by_chains(model, best.makespan));
  if (!search.from) return best;
  Plan present = plan_like(model, *search.from);
  keep_better(present, std::move(best));
  return present;
}

Plan plan_for(const Model& model, const Search& search, Effort effort) {
  if (model.size() == 0) return {};
  if (search.method == Method::heft) return plan_by_heft(model);
  if (search.method == Method::chains) return plan_chains_for(model);
  Plan start = first_plan(model, search);
  if (search.method == Method::exhaustive) return search_exhaustively(model, start);

  const auto jobs = static_cast<double>(model.size());
  const double useful = useful_steps_per_cube * jobs * jobs * jobs;
  if (useful < static_cast<double>(effort.steps)) effort.steps = static_cast<std::uint64_t>(useful);
  effort.good_enough = std::max(effort.good_enough, model.lower_bound() * (1 + instant));
  if (effort.steps == 0 || start.makespan <= effort.good_enough) return start;
  if (search.method == Method::descent) return descend(model, start, effort);
  if (search.method == Method::anneal) return anneal(model, start, effort, search.seed);

  const std::uint64_t tenth = effort.steps / 10;
  Plan best = descend(model, start, {tenth, effort.good_enough});
  best = anneal(model, best, {8 * tenth, effort.good_enough}, search.seed);
  return best.makespan < start.makespan ? save_transfers(model, best, tenth) : start;
}

std::vector<WorkerId> workers_in(const Problem& problem, const Plan& plan) {
  std::vector<WorkerId> workers;
  for (const JobId job : problem.jobs.ids()) {
    if (!problem.jobs[job].is_junction) workers.push_back(plan.slots[job].worker);
  }
  sort_unique(workers);
  return workers;
}

/// The workers in the order of hiring.
struct Shortlist {
  std::vector<WorkerId> workers;
  std::size_t needed = 0;  // So many of the first fit every job between them.

  bool operator==(const Shortlist&) const = default;
};

template <class Strength>
Shortlist shortlist_by(const Model& model, Strength strength) {
  Shortlist list{model.crew()};
  std::ranges::stable_sort(list.workers, std::greater{},
                           [&](WorkerId worker) { return strength(model.problem().workers[worker]); });
  // The choosiest jobs come first, since their workers may do for the others.
  std::vector<JobId> jobs = model.in_order();
  std::ranges::stable_sort(jobs, {}, [&](JobId job) { return model.hosts(job).size(); });
  for (const JobId job : jobs) {
    const auto host = std::ranges::find_if(list.workers, [&](WorkerId worker) { return model.fits(job, worker); });
    const auto unhired = list.workers.begin() + static_cast<std::ptrdiff_t>(list.needed);
    if (host == list.workers.end() || host < unhired) continue;
    std::rotate(unhired, host, host + 1);
    ++list.needed;
  }
  return list;
}

/// Looks for the shortest start of a shortlist that meets the deadline.
class Hiring {
 public:
  Hiring(const Problem& problem, const Search& search, double deadline)
      : problem_(problem), search_(search), deadline_(deadline) {}

  /// Small crews come first: where links are slow, more workers can do worse.
  void try_list(const Shortlist& list) {
    std::size_t low = std::max<std::size_t>(list.needed, 1);
    std::size_t high = std::min(list.workers.size(), hired_ - 1);
    for (std::size_t stride = 0; low <= high; stride = (2 * stride) + 1) {
      const std::size_t count = std::min(low + stride, hired_ == none ? high : std::midpoint(low, high));
      if (is_enough(std::span(list.workers).first(count))) {
        high = hired_ - 1;
      } else {
        low = count + 1;
      }
      stride = std::min(stride, high);
    }
  }

  /// The smallest crew's if any was on time, or else the fastest that was made.
  const std::optional<Plan>& best() const { return best_; }

 private:
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  bool is_enough(std::span<const WorkerId> crew) {
    const Model model(problem_, {crew.begin(), crew.end()});
    if (model.lower_bound() > deadline_ + instant) return false;
    const std::uint64_t steps = steps_left_ / 3;
    steps_left_ -= steps;
    Plan plan = plan_for(model, search_, {steps, deadline_});
    const bool is_on_time = meets(plan, deadline_);
    if (is_on_time) hired_ = std::max<std::size_t>(workers_in(problem_, plan).size(), 1);
    if (is_on_time || !best_ || (hired_ == none && plan.makespan < best_->makespan)) best_ = std::move(plan);
    return is_on_time;
  }

  const Problem& problem_;
  const Search& search_;
  double deadline_;
  std::uint64_t steps_left_ = search_.steps;
  std::size_t hired_ = none;
  std::optional<Plan> best_;
};

}  // namespace

std::uint64_t steps_for_first_plan(const Problem& problem) {
  std::uint64_t cores = 0;
  for (const Worker& worker : problem.workers) cores += worker.cores_free_at.size();
  std::uint64_t steps = 0;
  for (const Job& job : problem.jobs) {
    steps += 1200 + (10 * cores) +
             ((job.parents.size() + job.existing_inputs.size()) * ((2 * problem.workers.size()) + 100));
  }
  return steps;
}

Plan make_plan(const Problem& problem, const Search& search) {
  return plan_for(Model(problem), search, {search.steps});
}

Plan retime(const Problem& problem, const Plan& plan) { return plan_like(Model(problem), plan); }

Staffing fewest_workers(const Problem& problem, const Search& search) {
  const Model model(problem);
  const double deadline = problem.deadline.value_or(never);
  std::optional<Plan> plan;
  if (problem.deadline) {
    // A wide graph wants many cores, and a deep one fast cores.
    const auto power = [](const Worker& worker) {
      return worker.speed * static_cast<double>(worker.cores_free_at.size());
    };
    const Shortlist by_power = shortlist_by(model, power);
    const Shortlist by_speed =
        shortlist_by(model, [&](const Worker& worker) { return std::pair(worker.speed, power(worker)); });
    Hiring hiring(problem, search, deadline);
    hiring.try_list(by_power);
    if (by_speed != by_power) hiring.try_list(by_speed);
    plan = hiring.best();
  }
  if (!plan || !meets(*plan, deadline)) {
    Plan fastest = plan_for(model, search, {search.steps});
    if (plan) keep_better(fastest, std::move(*plan));
    plan = std::move(fastest);
  }
  return {workers_in(problem, *plan), *plan, meets(*plan, deadline)};
}

double lower_bound(const Problem& problem) { return Model(problem).lower_bound(); }

}  // namespace artel::planning
