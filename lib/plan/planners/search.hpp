#pragma once

#include "lib/plan/planners/model.hpp"

// Each returns the plan that it was given, unless it finds a better one.
namespace artel::planning {

struct Effort {
  std::uint64_t steps = 0;
  double good_enough = 0;  // A makespan at which to stop.
};

/// Applies the best move of one job until none helps.
Plan descend(const Model& model, const Plan& start, const Effort& effort);

/// Tries random moves, and takes a worse plan with probability exp(-delta / T) as T falls.
Plan anneal(const Model& model, const Plan& start, const Effort& effort, std::uint64_t seed);

/// Moves jobs to their data wherever the plan then ends no later. Real links are shared, so no transfer is free.
Plan save_transfers(const Model& model, const Plan& start, std::uint64_t steps);

/// Branch and bound over all workers and orders. Throws InputError past its limits.
Plan search_exhaustively(const Model& model, const Plan& start);

}  // namespace artel::planning
