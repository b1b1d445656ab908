#pragma once

#include "lib/base/random.hpp"
#include "lib/plan/planners/planners.hpp"

namespace artel::planning {

/// One-core workers of unlike speeds and links, with transfers that cost from nothing to more than the work.
inline Problem plain_problem(Random& random, std::size_t jobs, std::size_t workers) {
  Problem problem;
  const double density = 0.1 + (0.4 * random.fraction());
  const std::uint64_t bytes_max = random.between(1, 200);
  while (problem.jobs.size() < jobs) {
    Job job{.work = static_cast<double>(random.between(1, 100))};
    for (const JobId parent : problem.jobs.ids()) {
      if (random.chance(density)) job.parents.push_back({parent, random.below(bytes_max)});
    }
    problem.jobs.add(job);
  }
  while (problem.workers.size() < workers)
    problem.workers.add({0.5 + (2 * random.fraction()), 1 + (4 * random.fraction())});
  return problem;
}

/// As in the middle of a run: with busy cores, needs, finished inputs, junctions and jobs of no length.
inline Problem tangled_problem(Random& random, std::size_t jobs, std::size_t workers) {
  Problem problem = plain_problem(random, jobs, workers);
  problem.latency = random.chance(0.5) ? 0 : random.fraction();
  if (random.chance(0.5)) problem.deadline = static_cast<double>(random.below(50 * jobs));
  for (Worker& worker : problem.workers) {
    if (random.chance(0.5)) worker.speed = 1;  // Whole numbers make ties.
    worker.cores_free_at.resize(random.between(1, 4));
    for (double& free_at : worker.cores_free_at)
      free_at = random.chance(0.7) ? 0 : static_cast<double>(random.below(60));
  }
  while (problem.kinds.size() < 3) {
    auto& kind = problem.kinds.emplace_back();
    const std::size_t sure = random.below(workers);
    for (const Worker& worker : problem.workers) {
      const auto cores = random.between(kind.size() == sure ? 1 : 0, worker.cores_free_at.size());
      kind.add({static_cast<std::uint32_t>(cores), static_cast<double>(random.between(1, 2))});
    }
  }
  for (Job& job : problem.jobs) {
    if (random.chance(0.15)) job.work = 0;
    if (random.chance(0.5)) job.kind = static_cast<KindId>(random.below(problem.kinds.size()));
    job.is_junction = random.chance(0.1);
    while (random.chance(0.2)) {
      job.existing_inputs.push_back({.bytes = random.below(100), .ready_at = static_cast<double>(random.below(30))});
      while (random.chance(0.6))
        job.existing_inputs.back().holders.push_back(static_cast<WorkerId>(random.below(workers)));
    }
  }
  if (random.chance(0.5)) {
    std::ranges::reverse(problem.jobs);
    for (Job& job : problem.jobs) {
      for (Edge& edge : job.parents) edge.parent = static_cast<JobId>(jobs - 1 - index_of(edge.parent));
    }
  }
  return problem;
}

/// Jobs of the same work that wait on nothing, and workers of these speeds.
inline Problem bag(std::size_t jobs, double work, const std::vector<double>& speeds) {
  Problem problem;
  problem.jobs.resize(jobs, {.work = work});
  for (const double speed : speeds) problem.workers.add({speed});
  return problem;
}

}  // namespace artel::planning
