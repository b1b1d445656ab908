#include "sim/soak/comparison.hpp"

#include <array>

#include "lib/base/text.hpp"
#include "sim/world/cluster.hpp"

namespace artel::sim {
namespace {

constexpr double slow_link = 250e3;
/// A late run or a slow transfer is noticed after seconds, or a few times its usual length, and one may not be proof.
constexpr Duration time_to_find_out = 12s;
constexpr int runs_to_find_out = 8;
/// A pool of another size is planned differently.
constexpr double planning_noise = 1.1;

struct Vice {
  std::string_view name;
  void (*give)(AgentMachine& agent, Random& random);
};

constexpr std::array vices{
    Vice{"fails at once", [](AgentMachine& agent, Random&) { agent.defect = Defect::fails_at_once; }},
    Vice{"fails at the end", [](AgentMachine& agent, Random&) { agent.defect = Defect::fails_at_the_end; }},
    Vice{"cannot write", [](AgentMachine& agent, Random&) { agent.defect = Defect::cannot_write; }},
    Vice{"crawls", [](AgentMachine& agent, Random& random) { agent.speed = 0.01 + (0.2 * random.fraction()); }},
    Vice{"is slow to send", [](AgentMachine& agent, Random&) { agent.send_limit = slow_link; }},
    Vice{"is slow to receive", [](AgentMachine& agent, Random&) { agent.receive_limit = slow_link; }},
};

/// About a minute's work, whose siblings are alike.
Workload even_workload(Random& random, std::size_t agents, Duration work) {
  const Behaviour behaviour{.work = work, .output_bytes = random.chance(0.5) ? 1000U : 4U << 20U, .varies = true};
  const std::size_t width = random.between(agents, 2 * agents + 1);
  const std::size_t steps = static_cast<std::size_t>(1min / work) * agents / width;
  const double roll = random.fraction();
  Workload workload = roll < 0.3   ? bag(width * steps, {.work = work})
                      : roll < 0.7 ? ring(width, steps, behaviour)
                                   : strips(width, steps, true, behaviour);
  for (Behaviour& each : workload.behaviours)
    each.work = from_seconds(to_seconds(work) * (0.97 + (0.06 * random.fraction())));
  if (random.chance(0.5)) workload.task.rules.front().estimate = work;
  return workload;
}

}  // namespace

Verdict run_comparison(std::uint64_t seed, const std::function<void(const std::string& line)>& print) {
  Random random(seed);
  const std::size_t healthy = random.between(2, 5);
  const std::size_t place = random.below(healthy + 1);  // The first founds the community.
  const Vice& vice = vices.at(random.below(vices.size()));
  const Duration work = from_seconds(0.5 + (1.5 * random.fraction()));
  const Workload workload = even_workload(random, healthy, work);

  Verdict verdict;
  const auto time_on = [&](std::size_t agents) {
    Cluster cluster(seed);
    cluster.world.trace.print = print;
    cluster.start_agents(agents);
    if (agents > healthy) {
      cluster.world.trace.note(0s, cluster.agents[place].name, std::string(vice.name));
      vice.give(cluster.agents[place], random);
    }
    const TaskId task = cluster.user.submit(workload);
    cluster.run_to_the_end();
    verdict.add(cluster);
    const Ending& ending = *cluster.ledger(task).ending;
    require(ending.state == TaskStatus::done, 7, "a machine that {} fails the task: {}", vice.name, ending.reason);
    return ending.elapsed;
  };
  try {
    const Duration without = time_on(healthy);
    const Duration with = time_on(healthy + 1);
    require(with <= from_seconds(planning_noise * to_seconds(without)) + time_to_find_out + (runs_to_find_out * work),
            8, "a machine that {} makes a task of {} take {}", vice.name, format_duration(without),
            format_duration(with));
  } catch (const Violation& violation) {
    verdict.violation = violation.what();
  }
  return verdict;
}

}  // namespace artel::sim
