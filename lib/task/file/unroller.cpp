#include "lib/task/file/unroller.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"
#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/lists.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/range.hpp"
#include "lib/task/file/until.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

constexpr std::size_t rows_left_out_max = 20'000'000;

[[noreturn]] void refuse_size() {
  refuse("this brings the task to over {} subtasks; use fewer values, and give each subtask more work", subtasks_max);
}

std::vector<Row> rows_in(const Axis::Range& range, const Scope& scope) {
  if (scope.lacks_value_for(text_of(range))) return {{{std::string(unknown_value)}}};
  const Numbers numbers(range, scope);
  if (numbers.count() > subtasks_max) refuse_size();
  std::vector<Row> rows;
  for (std::uint64_t index = 0; index < numbers.count(); ++index) rows.push_back({{numbers.spell(numbers.at(index))}});
  return rows;
}

/// For a task that is being posted, one placeholder stands for all rounds.
Row any_round() { return {{std::string(unknown_value)}, std::make_shared<Origin>(), std::make_shared<Awaited>()}; }

/// Whether the axis uses one of these loop variables.
bool uses_any(const Axis& axis, std::span<const std::string> names) {
  const std::string text = std::visit(
      Overloaded{[](const auto&) { return std::string(); }, [](const Axis::Range& range) { return text_of(range); },
                 [](const Axis::Pattern& pattern) { return pattern.path; }},
      axis.source);
  return std::ranges::any_of(names, [&](const std::string& name) { return mentions(text, name); });
}

std::shared_ptr<const Origin> combine(const std::shared_ptr<const Origin>& a, const std::shared_ptr<const Origin>& b) {
  if (!a || !b) return a ? a : b;
  Origin both{a->links, a->is_open || b->is_open};
  both.links.add(b->links);
  both.links.sort();
  return std::make_shared<const Origin>(std::move(both));
}

}  // namespace

struct Unroller::Walk {
  RuleId rule;
  const Visit& visit;
  Round round{};
  Row row;
  std::vector<std::optional<Rows>> fixed;  // For each axis that does not depend on an earlier one.
  std::optional<LoopId> loop;              // Once the row is open.
};

std::optional<Round> Unroller::unroll(RuleId rule, Round round, const Visit& visit) {
  Walk walk{rule, visit, round};
  next_round_.reset();
  prepare(walk, 0);
  if (std::ranges::none_of(walk.fixed, [](const auto& fixed) { return fixed && fixed->rows.empty(); }))
    at_line(sources_.spec.rules[rule].line, [&] { descend(walk, 0); });
  return next_round_;
}

void Unroller::resume(const OpenLoop& loop, const Batch* source, const Visit& visit) {
  const Spec& spec = sources_.spec;
  Walk walk{loop.rule, visit, loop.round, {loop.start.values, loop.start.origin}};
  placeholders_ -= loop.placeholders.size();
  prepare(walk, loop.axis + 1);
  const Axis& axis = spec.rules[loop.rule].axes[loop.axis];
  const Scope scope{&spec.vars, spec.header.rules[loop.rule].loop, loop.start.values};
  const Awaited& awaited = *loop.start.awaited;
  const Rows rows = at_line(axis.line, [&] {
    return awaited.stands_alone ? match_source(axis, scope, awaited, source) : match(axis, scope);
  });
  at_line(spec.rules[loop.rule].line, [&] { visit_rows(walk, loop.axis, rows); });
}

void Unroller::prepare(Walk& walk, std::size_t first) {
  const Spec& spec = sources_.spec;
  const std::span<const std::string> variables = spec.header.rules[walk.rule].loop;
  declared_.reset();
  const std::vector<std::string> blanks(variables.size());
  std::size_t product = 1;
  std::size_t earlier = 0;
  for (const Axis& axis : spec.rules[walk.rule].axes) {
    std::optional<Rows>& fixed = walk.fixed.emplace_back();
    if (walk.fixed.size() > first && !uses_any(axis, variables.first(earlier))) {
      fixed = rows_of(axis, {&spec.vars, variables, std::span(blanks).first(earlier)}, walk.round);
      product *= fixed->rows.size() - static_cast<std::size_t>(std::ranges::count_if(fixed->rows, &Row::is_open));
      if (first == 0 && commands_ + product > (spec.rules[walk.rule].when ? rows_left_out_max : subtasks_max))
        at_line(axis.line, refuse_size);
    }
    earlier += axis.variables;
  }
}

bool Unroller::is_left_out(const Walk& walk) const {
  const std::optional<Text>& when = sources_.spec.rules[walk.rule].when;
  if (!when) return false;
  const Scope scope{&sources_.spec.vars, sources_.spec.header.rules[walk.rule].loop, walk.row.values};
  for (std::size_t index = 0; index < scope.values.size(); ++index) {
    if (scope.values[index] == unknown_value && may_use(when->value, scope.loop[index])) return false;
  }
  return !at_line(when->line, [&] {
    return holds(when->value,
                 {scope.vars, scope.loop, with_agreed_values(scope, std::bind_front(may_use, when->value))});
  });
}

void Unroller::descend(Walk& walk, std::size_t level) {
  const Spec& spec = sources_.spec;
  if (level == walk.fixed.size()) {
    if (is_left_out(walk)) {
      if (++left_out_ > rows_left_out_max)
        refuse("`when` leaves out over {} subtasks; narrow the loops", rows_left_out_max);
      return;
    }
    if (++(walk.loop ? placeholders_ : commands_) > subtasks_max) refuse_size();
    return walk.visit(walk.row, walk.loop);
  }
  if (const std::optional<Rows>& fixed = walk.fixed[level]) return visit_rows(walk, level, *fixed);
  const Scope scope{&spec.vars, spec.header.rules[walk.rule].loop, walk.row.values};
  visit_rows(walk, level, rows_of(spec.rules[walk.rule].axes[level], scope, walk.round));
}

void Unroller::visit_rows(Walk& walk, std::size_t level, const Rows& rows) {
  const bool is_another_round = sources_.spec.rules[walk.rule].axes[level].counts_rounds;
  if (rows.rows.empty() && !is_another_round && ++dead_ends_ > subtasks_max) {
    refuse("the task's loops come up empty over {} times; narrow the outer ranges", subtasks_max);
  }
  // What an open row comes upon depends on when it is asked, and it is asked again.
  const std::optional<LoopId> outer = walk.loop;
  for (const FileId directory : rows.directories) {
    if (!outer && unordered_.looped_over.insert(directory).second) unordered_.editor.touch(directory);
  }
  std::vector<std::string>& values = walk.row.values;
  const std::size_t kept = values.size();
  const std::shared_ptr<const Origin> origin = walk.row.origin;
  const Awaited* awaited = nullptr;  // Rows that await the same come together, and are one loop.
  for (const Row& row : rows.rows) {
    if (!outer && std::exchange(awaited, row.awaited.get()) != row.awaited.get()) {
      walk.loop.reset();
      if (row.awaited)
        walk.loop = open_loops_.add({walk.rule, level, {values, origin, row.awaited}, walk.round}, unordered_);
    }
    values.insert(values.end(), row.values.begin(), row.values.end());
    walk.row.origin = combine(origin, row.origin);
    descend(walk, level + 1);
    values.resize(kept);
  }
  walk.loop = outer;
}

Unroller::Rows Unroller::rows_in_round(const Axis& axis, const Scope& scope, Round round) {
  Rows rows;
  const auto consider = [&](std::int64_t number, const std::string& value) {
    if (number < 0 || number > round_number_max)
      refuse("rounds count from 0 up to {}; narrow the range", round_number_max);
    const Round own = round_of(loop_of(round), number);
    if (own == round) rows.rows.push_back({{value}});
    if (own > round) next_round_ = std::min(own, next_round_.value_or(own));
  };
  if (const auto* list = std::get_if<Axis::Values>(&axis.source)) {
    for (const std::vector<std::string>& row : list->rows)
      consider(parse_integer(row.front()).value_or(0), row.front());
    return rows;
  }
  const auto& range = std::get<Axis::Range>(axis.source);
  if (scope.lacks_value_for(text_of(range)))
    refuse("the rounds of a loop cannot depend on the files in a directory; give it a range that ends at a cap");
  const Numbers numbers(range, scope);
  if (numbers.from(number_of(round)) == number_of(round)) consider(number_of(round), numbers.spell(number_of(round)));
  if (const std::optional<std::int64_t> next = numbers.from(number_of(round) + 1)) consider(*next, "");
  return rows;
}

Unroller::Rows Unroller::rows_of(const Axis& axis, const Scope& scope, Round round) {
  if (!sources_.is_posted && (axis.counts_rounds || std::holds_alternative<Axis::LastRound>(axis.source)))
    return {{any_round()}};
  if (axis.counts_rounds) return at_line(axis.line, [&] { return rows_in_round(axis, scope, round); });
  const auto last = [&](const Axis::LastRound&) {
    return Rows{{{{unordered_.loops.last_rounds.at(loop_named(unordered_.task, scope.loop[scope.values.size()]))}}}};
  };
  const auto listed = [](const Axis::Values& list) {
    Rows rows;
    for (const std::vector<std::string>& values : list.rows) rows.rows.push_back({values});
    return rows;
  };
  return at_line(axis.line, [&] {
    return std::visit(Overloaded{listed, last, [&](const Axis::Range& range) { return Rows{rows_in(range, scope)}; },
                                 [&](const Axis::Pattern&) { return match(axis, scope); }},
                      axis.source);
  });
}

}  // namespace artel::task_file
