#include "lib/plan/planners/model.hpp"

#include <boost/graph/topological_sort.hpp>

#include "lib/base/error.hpp"

namespace artel::planning {
namespace {

std::vector<WorkerId> everyone_in(const Problem& problem) {
  std::vector<WorkerId> workers;
  for (const WorkerId worker : problem.workers.ids()) workers.push_back(worker);
  return workers;
}

}  // namespace

Model::Model(const Problem& problem) : Model(problem, everyone_in(problem)) {}

Model::Model(const Problem& problem, std::vector<WorkerId> crew)
    : problem_(problem), crew_(std::move(crew)), nowhere_(static_cast<WorkerId>(problem.workers.size())) {
  std::ranges::sort(crew_);
  std::erase_if(crew_, [&](WorkerId worker) { return problem.workers[worker].cores_free_at.empty(); });
  for (const Worker& worker : problem.workers) seconds_per_byte_.push_back(1 / worker.bytes_per_second);
  seconds_per_byte_.push_back(0);
  index_kinds();
  index_jobs();
  find_bounds();
}

void Model::index_kinds() {
  const std::size_t plain = problem_.kinds.size();
  const std::size_t places = index_of(nowhere_) + 1;
  terms_.resize((plain + 2) * places);
  hosts_.resize(plain + 2);
  for (std::size_t kind = 0; kind <= plain; ++kind) {
    for (const WorkerId id : crew_) {
      const Worker& worker = problem_.workers[id];
      const Affinity affinity = kind == plain ? Affinity{} : problem_.kinds[static_cast<KindId>(kind)][id];
      if (affinity.cores == 0 || affinity.cores > worker.cores_free_at.size()) continue;
      terms_[(kind * places) + index_of(id)] = {worker.speed / affinity.slowdown, affinity.cores, true};
      hosts_[kind].push_back(id);
    }
  }
  terms_.back().fits = true;
  hosts_.back() = {nowhere_};
}

void Model::index_jobs() {
  const auto plain = static_cast<std::uint32_t>(problem_.kinds.size());
  std::vector<std::pair<std::size_t, std::size_t>> edges;
  jobs_.resize(problem_.jobs.size());
  for (const JobId id : jobs()) {
    const Job& job = problem_.jobs[id];
    Indexed& indexed = jobs_[id];
    indexed.work = job.is_junction ? 0 : job.work;
    indexed.kind = job.is_junction ? plain + 1 : static_cast<std::uint32_t>(job.kind.value_or(KindId{plain}));
    indexed.has_existing_inputs = !job.existing_inputs.empty();
    ARTEL_ASSERT(!hosts(id).empty());
    for (const Edge& edge : job.parents) {
      indexed.parents.push_back({edge.parent, static_cast<double>(edge.bytes)});
      jobs_[edge.parent].children.push_back({id, static_cast<double>(edge.bytes)});
      edges.emplace_back(index_of(id), index_of(edge.parent));
    }
  }
  ancestry_ = Ancestry(boost::edges_are_sorted, edges.begin(), edges.end(), size());
  std::vector<std::size_t> sorted;
  std::vector<boost::default_color_type> colours(size());
  boost::topological_sort(ancestry_, std::back_inserter(sorted), boost::color_map(colours.data()));
  for (const std::size_t job : sorted) in_order_.push_back(static_cast<JobId>(job));
}

double Model::existing_inputs_at(JobId job, WorkerId worker) const {
  double ready = 0;
  for (const ExistingInput& input : problem_.jobs[job].existing_inputs) {
    const bool is_there = std::ranges::find(input.holders, worker) != input.holders.end();
    const WorkerId source = input.holders.empty() ? nowhere_ : input.holders.front();
    ready =
        std::max(ready, input.ready_at + (is_there ? 0 : transfer(static_cast<double>(input.bytes), source, worker)));
  }
  return ready;
}

void Model::find_bounds() {
  double load = 0;
  for (const JobId id : in_order_) {
    Indexed& job = jobs_[id];
    double parents_end = 0;
    for (const Arc& parent : job.parents) parents_end = std::max(parents_end, soonest_end(parent.job));
    for (const WorkerId host : hosts(id)) {
      const double length = duration(id, host);
      const double speed = host == nowhere_ ? 0 : problem_.workers[host].speed;
      job.shortest = std::min(job.shortest, length);
      job.soonest_end = std::min(job.soonest_end, std::max(parents_end, existing_inputs_at(id, host)) + length);
      job.least_load = std::min(job.least_load, length * speed * cores(id, host));
    }
    load += job.least_load;
    lower_bound_ = std::max(lower_bound_, job.soonest_end);
  }
  for (auto id = in_order_.rbegin(); id != in_order_.rend(); ++id) {
    double& after = jobs_[*id].least_after;
    for (const Arc& child : children(*id)) after = std::max(after, shortest(child.job) + least_after(child.job));
  }
  if (load > 0) lower_bound_ = std::max(lower_bound_, time_to_carry(load));
}

/// If it could be poured over the cores as they fall free.
double Model::time_to_carry(double load) const {
  std::vector<std::pair<double, double>> cores;
  for (const WorkerId id : crew_) {
    const Worker& worker = problem_.workers[id];
    for (const double free_at : worker.cores_free_at) cores.emplace_back(free_at, worker.speed);
  }
  std::ranges::sort(cores);
  double power = 0;
  double end = never;
  for (const auto& [free_at, speed] : cores) {
    if (free_at >= end) break;
    load += free_at * speed;
    power += speed;
    end = load / power;
  }
  return end;
}

}  // namespace artel::planning
