#include "lib/task/file/until.hpp"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/range.hpp"
#include "lib/task/file/shell_script.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

using Loops = std::bitset<loops_max>;

bool names(std::string_view text, std::string_view variable) { return names_in(text).contains(variable); }

/// Whether some map in a `foreach` has this key.
bool has_key(const Node& node, std::string_view key) {
  return std::ranges::any_of(node.entries, [&](const Entry& entry) {
    return node.kind == Node::Kind::map ? entry.key->text == key : has_key(*entry.value, key);
  });
}

bool names_anywhere(const Node& node, std::string_view variable) {
  return names(node.text, variable) ||
         std::ranges::any_of(node.entries, [&](const Entry& entry) { return names_anywhere(*entry.value, variable); });
}

/// A command that sets the variable itself means its own.
bool command_reads(const std::string& run, const std::string& variable) {
  const ShellScript script(run);
  if (script.assigned.contains(variable) || run.find("for " + variable + ' ') != std::string::npos) return false;
  return script.in_arithmetic.contains(variable) ||
         (script.read.contains(variable) && !script.bare_words.contains(variable));
}

/// With the variable's number in it, and a `*` for the rule's other variables.
std::string sample_of(const Spec& spec, const Text& path, std::span<const std::string> loop,
                      std::string_view variable) {
  std::vector<std::string> values;
  for (const std::string& name : loop) values.emplace_back(name == variable ? "7654321" : unknown_value);
  return at_line(path.line, [&] { return normal_path(expand(path.value, {&spec.vars, loop, values}).text); });
}

/// The `$((10*k))` of the output `stop/$((10*k))`, where the loop ends at `stop/$t`. Empty if the two differ otherwise.
std::string round_in(std::string_view output, std::string_view stop, std::string_view variable) {
  std::size_t at = stop.find('$');
  while (at != std::string_view::npos && reference_at(stop.substr(at)).name != variable) at = stop.find('$', at + 1);
  if (at == std::string_view::npos) return {};
  const std::string_view after = stop.substr(at + reference_at(stop.substr(at)).length);
  if (output.size() < at + after.size() || !output.starts_with(stop.substr(0, at)) || !output.ends_with(after))
    return {};
  const std::string_view middle = output.substr(at, output.size() - at - after.size());
  const std::size_t length = middle.starts_with("$((") ? arithmetic_length(middle) : reference_at(middle).length;
  return length == middle.size() ? std::string(middle) : "";
}

void enter_loop(const std::string& variable, Axis& axis, RuleSpec& paths, Rule& rule) {
  if (rule.is_in_loop) {
    refuse_at(axis.line,
              "{} is in the loops over both {} and {}, and loops under 'until' cannot be nested; let one follow the "
              "other, or iterate the inner one within a command",
              quote(rule.name), paths.round_variable, variable);
  }
  axis.counts_rounds = rule.is_in_loop = true;
  paths.round_variable = variable;
}

void require_round_numbers(const Axis& axis, const std::string& variable) {
  const auto* list = std::get_if<Axis::Values>(&axis.source);
  if (list == nullptr && std::holds_alternative<Axis::Range>(axis.source)) return;
  const auto is_round = [](const std::vector<std::string>& row) {
    const std::int64_t number = parse_integer(row.front()).value_or(-1);
    return row.size() == 1 && number >= 0 && number <= round_number_max;
  };
  if (list != nullptr && std::ranges::all_of(list->rows, is_round)) return;
  refuse_at(
      axis.line,
      "{0} is under 'until', so it counts rounds; give it a range such as {0}: 1..500, or a list of whole numbers",
      variable);
}

/// A judge that only derives the variable from one of its own makes no loop.
void require_a_counter(const Spec& spec, const std::string& variable) {
  const auto counts = [](const Axis& axis) {
    const auto* range = std::get_if<Axis::Range>(&axis.source);
    return axis.counts_rounds && (range == nullptr || range->first != range->last || !range->first.starts_with('$'));
  };
  for (const RuleSpec& rule : spec.rules) {
    if (rule.round_variable == variable && std::ranges::any_of(rule.axes, counts)) return;
  }
  refuse_at(spec.stops.at(variable).line,
            "no subtask has {} in its 'foreach'; under 'until', name the variable that counts the rounds", variable);
}

void require_a_judge(const Spec& spec, const std::string& variable, const Text& stop) {
  const std::string path = sample_of(spec, stop, {&variable, 1}, variable);
  for (const RuleId id : spec.rules.ids()) {
    const RuleSpec& rule = spec.rules[id];
    if (rule.round_variable != variable) continue;
    for (std::size_t index = 0; index < rule.outputs.size(); ++index) {
      const Text& output = rule.outputs[index];
      const bool is_optional = index + rule.optional_outputs >= rule.outputs.size();
      if (sample_of(spec, output, spec.header.rules[id].loop, variable) != path &&
          !(is_optional && !round_in(output.value, stop.value, variable).empty()))
        continue;
      if (is_optional) return;
      refuse_at(output.line, "every round must make {}, so the first would be the last; move it to 'optional_outputs'",
                quote(output.value));
    }
  }
  refuse_at(
      stop.line,
      "no subtask of the loop over {0} may make {1}; list it in the 'optional_outputs' of one that has {0} in its "
      "'foreach'",
      variable, quote(stop.value));
}

/// For each vertex, the loops that it reads from or names. What is in a loop passes on only that one.
Table<RuleId, Loops> loops_awaited(const Spec& spec, const Task& task) {
  Table<RuleId, Loops> by_rule(task.rules.size());
  Table<SubtaskId, Loops> passed_on(task.subtasks.size());
  for (const SubtaskId id : task.subtasks.ids()) {
    const Subtask& subtask = task.subtasks[id];
    const Rule& rule = task.rules[subtask.rule];
    const std::size_t own = loop_named(task, spec.rules[subtask.rule].round_variable);
    Loops awaited;
    task.for_each_parent(id, [&](SubtaskId parent) {
      // A round's input that might be the output of what follows its loop is surely not.
      if (!rule.is_in_loop || !passed_on[parent][own]) awaited |= passed_on[parent];
    });
    if (subtask.kind == SubtaskKind::junction) {
      task.for_each_parent(id, [&](SubtaskId parent) { passed_on[id] |= passed_on[parent]; });
      continue;
    }
    for (std::size_t index = 0; index < rule.last_rounds; ++index) awaited.set(loop_named(task, rule.loop[index]));
    by_rule[subtask.rule] |= awaited;
    passed_on[id] = rule.is_in_loop ? Loops().set(own) : awaited;
  }
  return by_rule;
}

/// As written, but for a loop that waits for a later one.
std::vector<std::size_t> order_of_loops(const Spec& spec, const Task& task, const Table<RuleId, Loops>& awaited) {
  std::vector<Loops> needs(task.loops.size());
  for (const RuleId rule : task.rules.ids()) {
    if (task.rules[rule].is_in_loop) needs[loop_named(task, spec.rules[rule].round_variable)] |= awaited[rule];
  }
  std::vector<std::size_t> left(task.loops.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<std::size_t> order;
  for (Loops placed; !left.empty(); placed.set(order.back())) {
    auto next = std::ranges::find_if(left, [&](std::size_t loop) { return (needs[loop] & ~placed).none(); });
    if (next == left.end()) next = left.begin();
    order.push_back(*next);
    left.erase(next);
  }
  return order;
}

/// A rule waits as a whole, so it may hold back others of whose subtasks only some read from it.
void raise_to_parents(Task& task) {
  for (bool has_risen = true; std::exchange(has_risen, false);) {
    Table<SubtaskId, std::uint32_t> stages(task.subtasks.size());
    for (const SubtaskId id : task.subtasks.ids()) {
      task.for_each_parent(id, [&](SubtaskId parent) { stages[id] = std::max(stages[id], stages[parent]); });
      if (task.subtasks[id].kind == SubtaskKind::junction) continue;
      Rule& rule = task.rules[task.subtasks[id].rule];
      if (!rule.is_in_loop && stages[id] > rule.stage) {
        rule.stage = stages[id];
        has_risen = true;
      }
      stages[id] = rule.stage;
    }
  }
}

}  // namespace

void read_until(const Entry& entry, Spec& spec) {
  for (const Entry& loop : read_map(entry, "{t: stop/$t}").entries) {
    const std::string& variable = loop.key->text;
    const Text stop{read_text(loop), loop.key->line};
    check_variable_name(variable, stop.line, Purpose::variable);
    if (spec.vars.contains(variable))
      refuse_at(stop.line, "the variable {} is already set; give the loop's another name", quote(variable));
    if (!names(stop.value, variable))
      refuse_at(stop.line, "each round needs a file of its own to end the loop with; write it like {0}: stop/${0}",
                variable);
    if (spec.stops.size() == loops_max) refuse_at(stop.line, "'until' has over {} loops; split the task", loops_max);
    spec.stops.emplace(variable, stop);
    spec.header.loops.push_back({variable, stop.value});
  }
}

void add_last_rounds(const Spec& spec, const Entry* foreach, RuleSpec& paths, Rule& rule) {
  for (const UntilLoop& loop : spec.header.loops) {
    const std::string& variable = loop.variable;
    if (foreach != nullptr && has_key(*foreach->value, variable)) continue;
    bool is_named =
        command_reads(rule.run, variable) || (foreach != nullptr && names_anywhere(*foreach->value, variable));
    for (const auto* entries : {&paths.inputs, &paths.outputs, &paths.after})
      is_named =
          is_named || std::ranges::any_of(*entries, [&](const Text& path) { return names(path.value, variable); });
    if (!is_named) continue;
    rule.loop.push_back(variable);
    paths.axes.push_back({Axis::LastRound{}, 1, paths.line});
    ++rule.last_rounds;
  }
}

void find_round_axis(const Spec& spec, RuleSpec& paths, Rule& rule) {
  std::size_t place = 0;
  for (Axis& axis : paths.axes) {
    for (const std::size_t end = place + axis.variables; place < end; ++place) {
      if (place < rule.last_rounds || !spec.stops.contains(rule.loop[place])) continue;
      require_round_numbers(axis, rule.loop[place]);
      enter_loop(rule.loop[place], axis, paths, rule);
    }
  }
  // A judge may count its turns with a variable of its own. Its file then tells its round.
  for (const UntilLoop& loop : spec.header.loops) {
    for (const Text& output : std::span(paths.outputs).last(paths.optional_outputs)) {
      if (std::ranges::count(rule.loop, loop.variable) > 0) break;
      const std::string round = at_line(output.line, [&] { return round_in(output.value, loop.stop, loop.variable); });
      if (std::ranges::none_of(rule.loop, [&](const std::string& name) { return names(round, name); })) continue;
      rule.loop.push_back(loop.variable);
      enter_loop(loop.variable, paths.axes.emplace_back(Axis{Axis::Range{round, round}, 1, output.line}), paths, rule);
    }
  }
}

void check_loops(Spec& spec) {
  for (UntilLoop& loop : spec.header.loops) {
    require_a_counter(spec, loop.variable);
    require_a_judge(spec, loop.variable, spec.stops.at(loop.variable));
    for (const RuleId rule : spec.rules.ids()) {
      if (spec.rules[rule].round_variable != loop.variable) continue;
      if (const auto bounds = bounds_of_rounds(spec, rule)) loop.cap = std::max(loop.cap, bounds->second);
    }
  }
}

std::optional<std::pair<std::int64_t, std::int64_t>> bounds_of_rounds(const Spec& spec, RuleId rule) {
  const Axis& axis = *std::ranges::find_if(spec.rules[rule].axes, &Axis::counts_rounds);
  if (const auto* list = std::get_if<Axis::Values>(&axis.source)) {
    std::vector<std::int64_t> rounds;
    for (const std::vector<std::string>& row : list->rows) rounds.push_back(parse_integer(row.front()).value_or(0));
    if (rounds.empty()) return std::nullopt;
    return std::pair(std::ranges::min(rounds), std::ranges::max(rounds));
  }
  const auto& range = std::get<Axis::Range>(axis.source);
  const std::vector<std::string>& loop = spec.header.rules[rule].loop;
  if (std::ranges::any_of(loop, [&](const std::string& name) { return names(text_of(range), name); }))
    return std::nullopt;
  const Numbers numbers = at_line(axis.line, [&] { return Numbers(range, {&spec.vars}); });
  if (numbers.count() == 0) return std::nullopt;
  const std::pair bounds(numbers.at(0), numbers.at(numbers.count() - 1));
  if (bounds.first < 0 || bounds.second > round_number_max)
    refuse_at(axis.line, "rounds count from 0 up to {}; narrow the range", round_number_max);
  return bounds;
}

void assign_stages(const Spec& spec, Task& task) {
  const Table<RuleId, Loops> awaited = loops_awaited(spec, task);
  const std::vector<std::size_t> order = order_of_loops(spec, task, awaited);
  for (const RuleId rule : task.rules.ids()) {
    for (std::uint32_t place = 0; place < order.size(); ++place) {
      if (awaited[rule][order[place]]) task.rules[rule].stage = place + 1;
    }
  }
  for (const UntilLoop& loop : std::exchange(task.loops, std::vector<UntilLoop>(order.size()))) {
    const std::size_t written = loop_named(spec.header, loop.variable);
    task.loops[static_cast<std::size_t>(std::ranges::find(order, written) - order.begin())] = loop;
  }
  for (const RuleId id : task.rules.ids()) {
    Rule& rule = task.rules[id];
    const std::string& variable = spec.rules[id].round_variable;
    if (rule.is_in_loop) rule.stage = static_cast<std::uint32_t>(loop_named(task, variable));
    for (const std::string& other : std::span(rule.loop).first(rule.last_rounds)) {
      const auto stage = static_cast<std::uint32_t>(loop_named(task, other) + 1);
      if (rule.is_in_loop && stage > rule.stage) {
        refuse_at(spec.rules[id].line,
                  "the loops over {} and {} each wait for the other's end; let one follow the other", variable, other);
      }
      rule.stage = std::max(rule.stage, stage);
    }
  }
  raise_to_parents(task);
}

std::size_t loop_named(const Task& task, std::string_view variable) {
  return static_cast<std::size_t>(std::ranges::find(task.loops, variable, &UntilLoop::variable) - task.loops.begin());
}

}  // namespace artel::task_file
