#include "sim/soak/random_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/world/fan_out.hpp"

namespace artel::sim {
namespace {

double spread_between(Random& random, double low, double high) { return low * std::pow(high / low, random.fraction()); }

Resources needs_within(Random& random, const Resources& node) {
  return {.cores = static_cast<std::uint32_t>(random.between(1, node.cores)),
          .memory = random.between(0, node.memory),
          .gpus = static_cast<std::uint32_t>(random.between(0, node.gpus)),
          .tags = random.chance(0.5) ? node.tags : std::vector<std::string>{}};
}

std::vector<FileId> recent_files(Random& random, const Task& task, std::uint64_t reach) {
  const std::size_t count = task.files.size();
  std::set<FileId> files;
  for (std::uint64_t edges = count == 0 ? 0 : random.below(4); edges > 0; --edges) {
    files.insert(static_cast<FileId>(count - 1 - random.below(std::min(count, reach))));
  }
  return {files.begin(), files.end()};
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
  const double sharing = random.chance(0.3) ? 0.2 : 0;
  std::optional<SubtaskId> junction;
  for (std::uint64_t index = 0, count = random.between(1, 40); index < count; ++index) {
    Subtask subtask{.rule = static_cast<RuleId>(random.below(workload.task.rules.size())),
                    .inputs = recent_files(random, workload.task, reach)};
    if (index > 0 && random.chance(0.15)) {
      const auto parent = static_cast<SubtaskId>(random.below(index));
      if (workload.task.subtasks[parent].kind == SubtaskKind::command) subtask.after = {parent};
    }
    if (index > 0 && random.chance(sharing)) {
      subtask.kind = SubtaskKind::junction;
      junction = workload.add(std::move(subtask), 0, {});
      workload.task.subtasks.back().values.clear();
      continue;
    }
    if (junction && random.chance(0.5)) subtask.after.push_back(*junction);
    workload.add(std::move(subtask), random.chance(0.1) ? 0 : random.between(1, 2), {});
  }
  return workload;
}

/// Loops over directories, one within the other, with what gathers from them and what merely waits for them.
Workload nested_loops(Random& random, std::span<const Resources> nodes) {
  const auto pick = [&random](std::initializer_list<const char*> choices) {
    return choices.begin()[random.below(choices.size())];
  };
  std::vector<std::string> rules{"root: {run: root, inputs: seed, outputs: root}"};
  const auto add = [&rules](std::string_view name, std::string_view keys, std::string_view more = "") {
    rules.push_back(fmt::format("{0}: {{run: {0}, {1}, {2}}}", name, keys, more));
  };
  add("split", "foreach: {s: [a, b]}, outputs: d/$s/", pick({"inputs: root", "inputs: seed", "after: root"}));
  const bool is_nested = random.chance(0.5);
  if (is_nested) {
    add("cut",
        pick({"foreach: d/$s/$c, inputs: d/$s/$c", "foreach: d/$s/$c, inputs: [d/$s/, root]",
              "foreach: [{s: [a, b]}, d/*/$c], inputs: 'd/*/$c'"}),
        "outputs: e/$s/$c/");
    add("work", "foreach: e/$s/$c/$p, outputs: f/$s/$c-$p", pick({"inputs: e/$s/$c/$p", "inputs: [e/$s/$c/$p, root]"}));
  } else {
    add("work", pick({"foreach: d/$s/$c, inputs: d/$s/$c", "foreach: [d/a/$c, {s: [a, b]}], inputs: [d/a/$c, root]"}),
        "outputs: f/$s/$c");
  }
  if (!is_nested && random.chance(0.5))
    add("scale", "foreach: d/$s/$c, outputs: h/$s/$c",
        pick({"inputs: [d/$s/$c, 'f/*/*']", "inputs: [d/$s/$c, 'f/$s/*']"}));
  if (random.chance(0.8))
    add("merge", "foreach: {s: [a, b]}, outputs: g/$s",
        pick({"inputs: f/$s/", "inputs: ['f/$s/*', root]", "inputs: 'f/*/0*', after: work"}));
  add("last", "outputs: last", pick({"inputs: f/", "after: work", "inputs: root"}));
  for (std::string& rule : rules) std::swap(rule, rules[random.below(rules.size())]);

  const std::string source =
      fmt::format("{}\nsubtasks:\n  {}\n", pick({"", "results: [last, 'f/a/*']"}), fmt::join(rules, "\n  "));
  Workload workload = fan_out(source, random.between(1, is_nested ? 3 : 5), {});
  for (Rule& rule : workload.task.rules) {
    if (random.chance(0.15)) rule.needs = needs_within(random, nodes[random.below(nodes.size())]);
  }
  return workload;
}

}  // namespace

Workload random_workload(Random& random, std::span<const Resources> nodes, bool may_kill_agents) {
  const std::size_t width = random.between(1, 6);
  const std::size_t steps = random.between(1, 8);
  const double kind = random.fraction();
  Workload workload = kind < 0.2   ? nested_loops(random, nodes)
                      : kind < 0.6 ? tangle(random, nodes)
                                   : strips(width, steps, random.chance(0.7), {});

  const double seconds = spread_between(random, 0.005, 2);
  const double unevenness = random.chance(0.5) ? 1.1 : 6;
  const double outlying = random.chance(0.15) ? 0.1 : 0;  // These honestly take far longer than their siblings.
  const bool holds_locks = random.chance(0.3);
  const double varying = random.chance(0.7) ? random.fraction() : 0;
  const double failing = random.chance(0.15) ? 0.1 : 0;
  const double choosy = random.chance(0.15) ? random.fraction() : 0;
  const bool is_heavy = random.chance(0.1);  // Its files are passed on, in lines.
  for (const SubtaskId subtask : workload.behaviours.ids()) {
    Behaviour& behaviour = workload.behaviours[subtask];
    const Few<FileId>& outputs = workload.task.subtasks[subtask].outputs;
    const bool splits = !outputs.empty() && workload.task.files[outputs.front()].kind == FileKind::listed;
    behaviour.needs_tool = random.chance(choosy);
    behaviour.work = from_seconds(spread_between(random, seconds / unevenness, seconds * unevenness));
    if (random.chance(outlying)) behaviour.work += from_seconds(spread_between(random, 4, 20));
    behaviour.holds_lock = holds_locks;
    behaviour.output_bytes =
        static_cast<std::uint64_t>(is_heavy ? spread_between(random, 5e6, 60e6) : spread_between(random, 10, 20e6));
    behaviour.varies = random.chance(varying);
    behaviour.writes_blank = !splits && random.chance(0.05);
    if (random.chance(failing)) behaviour.failures = random.chance(0.5) ? 1 : Behaviour::always;
  }
  if (may_kill_agents && random.chance(0.1)) {
    workload.behaviours[static_cast<SubtaskId>(random.below(workload.behaviours.size()))].kills_agent = true;
  }

  // Only tasks whose times are all known lend cores to each other.
  const double estimated = random.chance(0.5) ? 1 : 0.3;
  for (Rule& rule : workload.task.rules) {
    if (random.chance(estimated)) rule.estimate = from_seconds(spread_between(random, seconds / 4, seconds * 4));
    rule.backup = random.chance(0.9);
    if (random.chance(0.2)) rule.preload = {"module"};
    if (random.chance(0.5)) rule.retries = static_cast<std::uint32_t>(random.between(1, 2));
  }
  for (const FileId file : workload.task.files.ids()) {
    if (!workload.task.grows() && random.chance(0.05)) workload.task.results.push_back(file);
  }
  workload.task.fail_fast = random.chance(0.15);
  if (random.chance(0.2)) workload.task.deadline = from_seconds(spread_between(random, 1, 60));
  return workload;
}

}  // namespace artel::sim
