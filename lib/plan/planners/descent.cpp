#include "lib/plan/planners/search.hpp"
#include "lib/plan/planners/sequence.hpp"

namespace artel::planning {
namespace {

struct Move {
  JobId job{};
  WorkerId worker{};
  std::size_t position = 0;
};

double forecast_with(Sequence& sequence, const Move& move, double limit) {
  sequence.assign(move.job, move.worker);
  sequence.shift(move.job, move.position);
  return sequence.forecast(limit);
}

/// Only a critical job's move can help, and only its place among that worker's jobs matters.
std::optional<Move> best_move(const Model& model, Sequence& sequence, std::uint64_t steps) {
  std::optional<Move> best;
  double limit = sequence.plan().makespan * (1 - instant);
  const auto weigh = [&](const Move& move) {
    if (const double makespan = forecast_with(sequence, move, limit); makespan < limit) {
      best = move;
      limit = makespan;
    }
    sequence.drop();
  };
  for (const JobId job : sequence.critical()) {
    const auto [first, last] = sequence.leeway(job);
    for (const WorkerId host : model.hosts(job)) {
      if (sequence.steps() < steps) weigh({job, host, sequence.position_of(job)});
    }
    for (std::size_t position = first; position <= last && sequence.steps() < steps; ++position) {
      const WorkerId worker = sequence.worker_of(sequence.at(position));
      if (model.fits(job, worker)) weigh({job, worker, position});
    }
    if (sequence.steps() >= steps) break;
  }
  return best;
}

/// The time that a job's inputs and outputs would spend on links, were it on this worker.
double traffic(const Model& model, const Sequence& sequence, JobId job, WorkerId worker) {
  double seconds = model.existing_inputs_at(job, worker);
  for (const Arc& parent : model.parents(job)) {
    seconds += model.transfer(parent.bytes, sequence.worker_of(parent.job), worker);
  }
  for (const Arc& child : model.children(job)) {
    seconds += model.transfer(child.bytes, worker, sequence.worker_of(child.job));
  }
  return seconds;
}

}  // namespace

Plan save_transfers(const Model& model, const Plan& start, std::uint64_t steps) {
  Sequence sequence(model, start);
  std::uint64_t weighed = 0;
  for (const JobId job : model.in_order()) {
    double least = traffic(model, sequence, job, sequence.worker_of(job));
    for (const WorkerId host : model.hosts(job)) {
      weighed += 1 + model.parents(job).size() + model.children(job).size();
      if (weighed + sequence.steps() > steps) return sequence.plan();
      const double seconds = traffic(model, sequence, job, host);
      if (seconds >= least - instant) continue;
      sequence.assign(job, host);
      if (sequence.forecast(start.makespan + instant) > start.makespan + instant) {
        sequence.drop();
      } else {
        sequence.keep();
        least = seconds;
      }
    }
  }
  return sequence.plan();
}

Plan descend(const Model& model, const Plan& start, const Effort& effort) {
  Sequence sequence(model, start);
  while (sequence.plan().makespan > effort.good_enough) {
    const std::optional<Move> move = best_move(model, sequence, effort.steps);
    if (!move) break;
    forecast_with(sequence, *move, never);
    sequence.keep();
  }
  return sequence.plan().makespan < start.makespan - instant ? sequence.plan() : start;
}

}  // namespace artel::planning
