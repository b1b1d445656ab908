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
  const Rule& rule;
  const std::vector<Axis>& axes;
  const std::function<void(const Row&)>& visit;
  std::vector<std::optional<std::vector<Row>>> fixed;  // For each axis that does not depend on an earlier one.
  Row row;
};

void Unroller::unroll(RuleId rule, const std::function<void(const Row&)>& visit) {
  const Spec& spec = sources_.spec;
  Walk walk{spec.header.rules[rule], spec.rules[rule].axes, visit};
  declared_.reset();
  const std::vector<std::string> blanks(walk.rule.loop.size());
  std::size_t product = 1;
  std::size_t earlier = 0;
  for (const Axis& axis : walk.axes) {
    auto& rows = walk.fixed.emplace_back();
    if (!uses_any(axis, std::span(walk.rule.loop).first(earlier))) {
      rows = rows_of(axis, {&spec.vars, walk.rule.loop, std::span(blanks).first(earlier)});
      product *= rows->size() - static_cast<std::size_t>(std::ranges::count_if(*rows, &Row::is_open));
      if (commands_ + product > subtasks_max) at_line(axis.line, refuse_size);
    }
    earlier += axis.variables;
  }
  if (std::ranges::any_of(walk.fixed, [](const auto& rows) { return rows && rows->empty(); })) return;
  at_line(spec.rules[rule].line, [&] { descend(walk, 0); });
}

void Unroller::descend(Walk& walk, std::size_t level) {
  if (level == walk.axes.size()) {
    if (++(walk.row.is_open() ? placeholders_ : commands_) > subtasks_max) refuse_size();
    return walk.visit(walk.row);
  }
  std::vector<std::string>& values = walk.row.values;
  const auto& fixed = walk.fixed[level];
  const auto computed =
      fixed ? std::vector<Row>() : rows_of(walk.axes[level], {&sources_.spec.vars, walk.rule.loop, values});
  const std::vector<Row>& rows = fixed ? *fixed : computed;
  if (rows.empty() && ++dead_ends_ > subtasks_max) {
    refuse("the task's loops come up empty over {} times; narrow the outer ranges", subtasks_max);
  }
  const std::size_t kept = values.size();
  const std::shared_ptr<const Origin> origin = walk.row.origin;
  for (const Row& row : rows) {
    values.insert(values.end(), row.values.begin(), row.values.end());
    walk.row.origin = combine(origin, row.origin);
    descend(walk, level + 1);
    values.resize(kept);
  }
}

std::vector<Row> Unroller::rows_of(const Axis& axis, const Scope& scope) {
  const auto listed = [](const Axis::Values& list) {
    std::vector<Row> rows;
    for (const std::vector<std::string>& values : list.rows) rows.push_back({values});
    return rows;
  };
  return at_line(axis.line, [&] {
    return std::visit(Overloaded{listed, [&](const Axis::Range& range) { return rows_in(range, scope); },
                                 [&](const Axis::Pattern& pattern) { return match(pattern, axis, scope); }},
                      axis.source);
  });
}

}  // namespace artel::task_file
