#include "sim/random_workload.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace artel::sim {
namespace {

double spread_between(Random& random, double low, double high) { return low * std::pow(high / low, random.fraction()); }

Resources needs_within(Random& random, const Resources& node) {
  return {.cores = static_cast<std::uint32_t>(random.between(1, node.cores)),
          .memory = random.between(0, node.memory),
          .gpus = static_cast<std::uint32_t>(random.between(0, node.gpus)),
          .tags = random.chance(0.5) ? node.tags : std::vector<std::string>{}};
}

Workload tangle(Random& random, std::span<const Resources> nodes) {
  Workload workload;
  for (std::uint64_t rules = random.between(1, 5); rules > 0; --rules) {
    Rule& rule = workload.task.rules[workload.add_rule("rule" + std::to_string(rules))];
    if (random.chance(0.3)) rule.needs = needs_within(random, nodes[random.below(nodes.size())]);
  }
  for (std::uint64_t shipped = random.below(3); shipped > 0; --shipped) {
    workload.ship(static_cast<std::uint64_t>(spread_between(random, 10, 50e6)));
  }

  const std::uint64_t reach = random.between(1, 20);
  for (std::uint64_t index = 0, count = random.between(1, 40); index < count; ++index) {
    const std::size_t files = workload.task.files.size();
    std::set<FileId> inputs;
    for (std::uint64_t edges = files == 0 ? 0 : random.below(4); edges > 0; --edges) {
      inputs.insert(static_cast<FileId>(files - 1 - random.below(std::min(files, reach))));
    }
    Subtask subtask{.rule = static_cast<RuleId>(random.below(workload.task.rules.size())),
                    .inputs = {inputs.begin(), inputs.end()}};
    if (index > 0 && random.chance(0.15)) subtask.after = {static_cast<SubtaskId>(random.below(index))};
    workload.add(std::move(subtask), random.chance(0.1) ? 0 : random.between(1, 2), {});
  }
  return workload;
}

}  // namespace

Workload random_workload(Random& random, std::span<const Resources> nodes, bool may_kill_agents) {
  const std::size_t width = random.between(1, 6);
  const std::size_t steps = random.between(1, 8);
  Workload workload = random.chance(0.6) ? tangle(random, nodes) : strips(width, steps, random.chance(0.7), {});

  const double seconds = spread_between(random, 0.005, 2);
  const double unevenness = random.chance(0.5) ? 1.1 : 6;
  const double varying = random.chance(0.7) ? random.fraction() : 0;
  const double failing = random.chance(0.15) ? 0.1 : 0;
  for (Behaviour& behaviour : workload.behaviours) {
    behaviour.work = from_seconds(spread_between(random, seconds / unevenness, seconds * unevenness));
    behaviour.output_bytes = static_cast<std::uint64_t>(spread_between(random, 10, 20e6));
    behaviour.varies = random.chance(varying);
    behaviour.writes_blank = random.chance(0.05);
    if (random.chance(failing)) behaviour.failures = random.chance(0.5) ? 1 : Behaviour::always;
  }
  if (may_kill_agents && random.chance(0.1)) {
    workload.behaviours[static_cast<SubtaskId>(random.below(workload.behaviours.size()))].kills_agent = true;
  }

  for (Rule& rule : workload.task.rules) {
    if (random.chance(0.3)) rule.estimate = from_seconds(spread_between(random, seconds / 4, seconds * 4));
    if (random.chance(0.5)) rule.retries = static_cast<std::uint32_t>(random.between(1, 2));
  }
  for (const FileId file : workload.task.files.ids()) {
    if (random.chance(0.05)) workload.task.results.push_back(file);
  }
  if (random.chance(0.2)) workload.task.deadline = from_seconds(spread_between(random, 1, 60));
  return workload;
}

}  // namespace artel::sim
