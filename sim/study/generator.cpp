#include "sim/study/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/error.hpp"
#include "sim/study/tasks.hpp"

namespace artel::sim {
namespace {

// The experiment's fixed parameters. They are chosen so that the classic dispatcher shows the published picture, and
// must not follow Artel's results.
constexpr Grid usual_task{.width = 8, .steps = 5, .work = 10s, .bytes = 20U << 20U};
/// As much work, in longer steps that save their state.
constexpr Grid looping_task{.width = 4, .steps = 4, .work = 25s, .bytes = usual_task.bytes};
constexpr std::uint32_t stages_of_a_step = 5;
constexpr double work_spread = 0.25;
constexpr double node_link = 12 * mebibyte;
/// It grows with the pool, or the classic dispatcher would lose by its server's link alone.
constexpr double board_link_per_node = 3 * mebibyte;
constexpr std::pair top_speeds{0.7, 1.3};
constexpr std::pair shares_left_by_owners{0.5, 1.0};
constexpr double failures_among_changes = 0.1;
/// In lengths of a task's critical path at speed 1.
constexpr std::pair deadline_factors{3.0, 6.0};
/// The share of the duration in which the pool fills, and which is not measured.
constexpr double warm_up = 0.25;
constexpr double changes_max = 5e6;

double draw_within(std::pair<double, double> range, Random& random) {
  return range.first + ((range.second - range.first) * random.fraction());
}

Duration draw_wait(Duration mean, Random& random) {
  return from_seconds(-to_seconds(mean) * std::log(1 - random.fraction()));
}

/// Returns the work that it could do within the duration. Its changes go on for as long again, for the last tasks.
double add_node(Scenario& scenario, const Recipe& recipe, Random& random) {
  const std::size_t node = scenario.nodes.size();
  const double top_speed = draw_within(top_speeds, random);
  double speed = top_speed * draw_within(shares_left_by_owners, random);
  scenario.nodes.push_back({fmt::format("node-{}", node + 1), {}, speed, node_link});
  if (recipe.churn == 0s) return speed * to_seconds(recipe.duration);

  double capacity = 0;
  for (Duration now{}; now < 2 * recipe.duration;) {
    const Duration next = now + draw_wait(recipe.churn, random);
    capacity += speed * to_seconds(std::min(next, recipe.duration) - std::min(now, recipe.duration));
    now = next;
    if (random.chance(failures_among_changes)) {
      scenario.changes.push_back({now, node, Change::Kind::fail});
      now += draw_wait(recipe.churn, random);
      scenario.changes.push_back({now, node, Change::Kind::recover});
    } else {
      speed = top_speed * draw_within(shares_left_by_owners, random);
      scenario.changes.push_back({now, node, Change::Kind::speed, speed});
    }
  }
  return capacity;
}

}  // namespace

Scenario generate(const Recipe& recipe, std::uint64_t seed) {
  if (recipe.churn > 0s && 2.0 * recipe.nodes * to_seconds(recipe.duration) / to_seconds(recipe.churn) > changes_max) {
    throw InputError(fmt::format("that is over {:.0f} changes; raise --churn, or lower --duration", changes_max));
  }
  Random random(seed);
  Scenario scenario{.measure_from = from_seconds(to_seconds(recipe.duration) * warm_up),
                    .measure_until = recipe.duration};
  const double board_link = std::max(board_link_per_node * recipe.nodes, node_link);
  while (scenario.boards.size() < recipe.boards)
    scenario.boards.push_back(
        {.name = fmt::format("board-{}", scenario.boards.size() + 1), .bytes_per_second = board_link});
  double capacity = 0;
  while (scenario.nodes.size() < recipe.nodes) capacity += add_node(scenario, recipe, random);
  if (recipe.board_down > 0s) {
    scenario.changes.push_back({recipe.duration / 2, recipe.nodes, Change::Kind::fail});
    scenario.changes.push_back({(recipe.duration / 2) + recipe.board_down, recipe.nodes, Change::Kind::recover});
  }
  std::ranges::stable_sort(scenario.changes, {}, &Change::at);

  Grid grid = recipe.has_loops ? looping_task : usual_task;
  grid.coupling = recipe.coupling;
  const double tasks =
      std::max(std::round(recipe.load * capacity / to_seconds(grid.work * grid.width * grid.steps)), 1.0);
  if (tasks > scenario_tasks_max)
    throw InputError(fmt::format("that is over {} tasks; lower --load, --duration or --nodes", scenario_tasks_max));
  // One in each equal slot of time: a short run of Poisson arrivals would often leave the pool with nothing to do.
  for (std::size_t number = 0; number < static_cast<std::size_t>(tasks); ++number) {
    const double slot = static_cast<double>(number) + (number == 0 ? 0 : random.fraction() - 0.5);
    Workload workload = recipe.has_loops ? looping_workload(grid, stages_of_a_step, number) : workload_of(grid);
    spread_work(workload, work_spread, random);
    workload.task.deadline = from_seconds(to_seconds(grid.work * grid.steps) * draw_within(deadline_factors, random));
    christen(workload, fmt::format("task-{}", number + 1), number);
    scenario.arrivals.push_back({from_seconds(to_seconds(recipe.duration) * slot / tasks), std::move(workload)});
  }
  return scenario;
}

}  // namespace artel::sim
