#include "lib/wire/posting.hpp"

#include <algorithm>

#include "lib/graph/growing_graph.hpp"
#include "lib/plan/pace.hpp"

namespace artel {

Posting posting_for(TaskId id, const Graph& graph, const Blob& blob) {
  const Task& task = graph.task();
  const auto has_estimate = [](const Rule& rule) { return rule.estimate.has_value(); };
  Demand demand = task.loops.empty() ? demand_of(graph) : demand_of(with_first_rounds(task));
  if (task.is_open()) demand = {.wants = {{.cores = 1, .ready = 1}}, .cores = 1, .needed = 1};  // For a founder.
  return {.task = id,
          .name = task.name,
          .graph = blob,
          .subtasks = static_cast<std::uint32_t>(graph.commands()),
          .demand = std::move(demand),
          .deadline = task.deadline,
          .reward = task.reward,
          .work = work_of(graph),
          .budget = task.budget,
          .priority = task.priority,
          .is_estimated = !task.grows() && !task.is_open() && std::ranges::all_of(task.rules, has_estimate),
          .takes_batches = task.is_open()};
}

}  // namespace artel
