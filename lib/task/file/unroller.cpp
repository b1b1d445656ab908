#include "lib/task/file/unroller.hpp"

#include <algorithm>

#include "lib/base/overloaded.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

[[noreturn]] void refuse_size() {
  refuse("this brings the task to over {} subtasks; use fewer values, and give each subtask more work", subtasks_max);
}

std::vector<Row> rows_in(const Axis::Range& range, const Scope& scope) {
  if (scope.lacks_value_for(range.first + ' ' + range.last)) return {{{std::string(unknown_value)}}};
  const std::string from = expand(range.first, scope).text;
  const std::string to = expand(range.last, scope).text;
  const auto first = parse_integer(from);
  const auto last = parse_integer(to);
  if (!first || !last) {
    refuse("the range {} does not run between two whole numbers; write it like 1..10", quote(from + ".." + to));
  }
  // `1..0` is how a computed range says that it is empty. Anything further back is more likely a slip.
  if (*last < *first) {
    if (*last + 1 != *first) refuse("the range {}..{} runs backwards; put the smaller number first", from, to);
    return {};
  }
  const std::uint64_t span = static_cast<std::uint64_t>(*last) - static_cast<std::uint64_t>(*first);
  if (span >= subtasks_max) refuse_size();

  const auto padding = [](const std::string& end) {
    return end.starts_with('0') || end.starts_with("-0") ? end.size() : 1;
  };
  // The last end may be an outer loop's number, which has zeros in some rounds and not in others.
  const std::size_t width = std::max(padding(from), range.last.starts_with('$') ? 1 : padding(to));
  if (width > name_bytes_max) refuse("the range's numbers have over {} digits; drop some zeros", name_bytes_max);
  std::vector<Row> rows;
  for (std::uint64_t i = 0; i <= span; ++i) {
    rows.push_back({{fmt::format("{:0{}}", *first + static_cast<std::int64_t>(i), width)}});
  }
  return rows;
}

/// Whether the axis uses one of these loop variables.
bool uses_any(const Axis& axis, std::span<const std::string> names) {
  const std::string text =
      std::visit(Overloaded{[](const Axis::Values&) { return std::string(); },
                            [](const Axis::Range& range) { return range.first + ' ' + range.last; },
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
  Row row;
  std::vector<std::optional<Rows>> fixed;  // For each axis that does not depend on an earlier one.
  std::optional<LoopId> loop;              // Once the row is open.
};

void Unroller::unroll(RuleId rule, const Visit& visit) {
  Walk walk{rule, visit};
  prepare(walk, 0);
  if (std::ranges::any_of(walk.fixed, [](const auto& fixed) { return fixed && fixed->rows.empty(); })) return;
  at_line(sources_.spec.rules[rule].line, [&] { descend(walk, 0); });
}

void Unroller::resume(const OpenLoop& loop, const Batch* source, const Visit& visit) {
  const Spec& spec = sources_.spec;
  Walk walk{loop.rule, visit, {loop.start.values, loop.start.origin}};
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
      fixed = rows_of(axis, {&spec.vars, variables, std::span(blanks).first(earlier)});
      product *= fixed->rows.size() - static_cast<std::size_t>(std::ranges::count_if(fixed->rows, &Row::is_open));
      if (first == 0 && commands_ + product > subtasks_max) at_line(axis.line, refuse_size);
    }
    earlier += axis.variables;
  }
}

void Unroller::descend(Walk& walk, std::size_t level) {
  const Spec& spec = sources_.spec;
  if (level == walk.fixed.size()) {
    if (++(walk.loop ? placeholders_ : commands_) > subtasks_max) refuse_size();
    return walk.visit(walk.row, walk.loop);
  }
  if (const std::optional<Rows>& fixed = walk.fixed[level]) return visit_rows(walk, level, *fixed);
  const Scope scope{&spec.vars, spec.header.rules[walk.rule].loop, walk.row.values};
  visit_rows(walk, level, rows_of(spec.rules[walk.rule].axes[level], scope));
}

void Unroller::visit_rows(Walk& walk, std::size_t level, const Rows& rows) {
  if (rows.rows.empty() && ++dead_ends_ > subtasks_max) {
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
      if (row.awaited) walk.loop = open_loops_.add({walk.rule, level, {values, origin, row.awaited}}, unordered_);
    }
    values.insert(values.end(), row.values.begin(), row.values.end());
    walk.row.origin = combine(origin, row.origin);
    descend(walk, level + 1);
    values.resize(kept);
  }
  walk.loop = outer;
}

Unroller::Rows Unroller::rows_of(const Axis& axis, const Scope& scope) {
  const auto listed = [](const Axis::Values& list) {
    Rows rows;
    for (const std::vector<std::string>& values : list.rows) rows.rows.push_back({values});
    return rows;
  };
  return at_line(axis.line, [&] {
    return std::visit(Overloaded{listed, [&](const Axis::Range& range) { return Rows{rows_in(range, scope)}; },
                                 [&](const Axis::Pattern&) { return match(axis, scope); }},
                      axis.source);
  });
}

}  // namespace artel::task_file
