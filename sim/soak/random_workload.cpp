#include "sim/soak/random_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/world/fan_out.hpp"

namespace artel::sim {
namespace {

double spread_between(Random& random, double low, double high) { return low * std::pow(high / low, random.fraction()); }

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
  const double optional = random.chance(0.2) ? 0.3 : 0;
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
    if (optional > 0 && random.chance(0.5)) subtask.required = subtask.inputs;
    workload.add(std::move(subtask), random.chance(0.1) ? 0 : random.between(1, 2), {.leaves_out = random.chance(0.5)});
  }
  for (File& file : workload.task.files) file.is_optional = file.maker && random.chance(optional);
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

/// A solver, with rounds that are now and then followed up, and perhaps a second loop that refines its result.
Workload converging_loops(Random& random, std::uint64_t subtasks) {
  const std::uint64_t width = random.between(1, 4);
  const std::uint64_t stride = random.chance(0.5) ? 1 : random.between(2, 5);
  const bool has_second = random.chance(0.3);
  std::vector<std::int64_t> last_rounds{static_cast<std::int64_t>(stride * (1 + (subtasks / (width + 1) / stride)))};
  if (has_second) last_rounds.push_back(static_cast<std::int64_t>(random.between(1, subtasks / 2)));

  std::string source = fmt::format(R"(
until: {{t: stop/$t{second}}}
subtasks:
  init: {{run: init, foreach: {{p: 1..{width}}}, inputs: seed, outputs: u/0/$p}}
  mesh: {{run: mesh, inputs: seed, outputs: mesh}}
  step: {{run: step, foreach: {{t: 1..1000000, p: 1..{width}}}, inputs: [mesh, 'u/$((t-1))/{read}'], outputs: u/$t/$p}}
  judge: {{run: judge, foreach: {{t: {stride}..1000000..{stride}}}, inputs: 'u/$t/*', optional_outputs: stop/$t}}
  draw: {{run: draw, inputs: [stop/$t, 'u/$t/*'], outputs: v/0}}
)",
                                   fmt::arg("second", has_second ? ", k: done/$k" : ""), fmt::arg("width", width),
                                   fmt::arg("stride", stride), fmt::arg("read", random.chance(0.7) ? "*" : "$p"));
  if (random.chance(0.3)) {
    source += R"(
  probe: {run: probe, foreach: {t: 1..1000000..7}, inputs: u/$t/1, optional_outputs: alarm/$t}
  follow: {run: follow, foreach: {t: 1..1000000..7}, inputs: alarm/$t, outputs: report/$t}
  gather: {run: gather, inputs: [v/0, 'report/*'], outputs: reports}
)";
  }
  if (has_second) {
    source += R"(
  refine: {run: refine, foreach: {k: 1..1000000}, inputs: v/$((k-1)), outputs: v/$k, optional_outputs: done/$k}
  last: {run: last, inputs: [v/$k, mesh], outputs: last}
)";
  }
  Workload workload = until_loops(source, last_rounds, {});
  for (const SubtaskId id : workload.behaviours.ids()) {
    if (workload.task.rule_of(id).name == "probe") workload.behaviours[id].leaves_out = random.chance(0.7);
  }
  return workload;
}

}  // namespace

Resources random_node(Random& random) {
  Resources node{.cores = static_cast<std::uint32_t>(random.between(1, 4)), .memory = 8};
  if (random.chance(0.3)) node.gpus = 1;
  if (random.chance(0.3)) node.tags = {"special"};
  if (random.chance(0.2)) node.named = {{"licence", static_cast<std::uint32_t>(random.between(1, 2))}};
  return node;
}

Resources needs_within(Random& random, const Resources& node) {
  return {.cores = static_cast<std::uint32_t>(random.between(1, node.cores)),
          .memory = random.between(0, node.memory),
          .gpus = static_cast<std::uint32_t>(random.between(0, node.gpus)),
          .tags = random.chance(0.5) ? node.tags : std::vector<std::string>{},
          .named = random.chance(0.5) ? node.named : std::vector<NamedCount>{}};
}

Workload long_loops(Random& random) {
  Workload workload = converging_loops(random, random.between(700, 1600));
  const double seconds = spread_between(random, 0.005, 0.05);
  const double varying = random.chance(0.5) ? random.fraction() : 0;
  const double bytes = spread_between(random, 100, 1e6);
  for (Behaviour& behaviour : workload.behaviours) {
    behaviour.work = from_seconds(spread_between(random, seconds / 2, seconds * 2));
    behaviour.output_bytes = static_cast<std::uint64_t>(spread_between(random, bytes / 2, bytes));
    behaviour.varies = random.chance(varying);
    behaviour.writes_blank = random.chance(0.01);
  }
  for (Rule& rule : workload.task.rules) {
    if (random.chance(0.3)) rule.preload = {"module"};
    if (random.chance(0.1)) rule.at_most = random.between(1, 3);
  }
  return workload;
}

Workload random_workload(Random& random, std::span<const Resources> nodes, bool may_kill_agents) {
  const std::size_t width = random.between(1, 6);
  const std::size_t steps = random.between(1, 8);
  const double kind = random.fraction();
  Workload workload = kind < 0.2    ? nested_loops(random, nodes)
                      : kind < 0.3  ? converging_loops(random, random.between(2, 30))
                      : kind < 0.65 ? tangle(random, nodes)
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
    if (random.chance(0.1)) rule.at_most = random.between(1, 3);
    if (random.chance(0.2)) rule.preload = {"module"};
    if (random.chance(0.5)) rule.retries = static_cast<std::uint32_t>(random.between(1, 2));
  }
  for (const RuleId rule : workload.task.rules.ids()) {
    if (workload.task.grows() || !random.chance(0.2)) continue;
    workload.give_checkpoint(rule, static_cast<std::uint32_t>(random.between(2, 6)));
    for (Behaviour& behaviour : workload.behaviours) behaviour.exits_to_save = random.chance(0.2);
  }
  for (const FileId file : workload.task.files.ids()) {
    if (!workload.task.grows() && random.chance(0.05)) workload.task.results.push_back(file);
  }
  if (random.chance(0.5)) workload.user = "colleague";
  if (random.chance(0.2)) workload.task.priority = 1;
  workload.task.fail_fast = random.chance(0.15);
  if (random.chance(0.2)) workload.task.deadline = from_seconds(spread_between(random, 1, 60));
  return workload;
}

}  // namespace artel::sim
