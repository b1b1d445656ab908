#include "lib/task/file/unroller.hpp"

#include <algorithm>
#include <set>

#include "lib/base/overloaded.hpp"
#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

using Row = Unroller::Row;

[[noreturn]] void refuse_size() {
  refuse("this brings the task to over {} subtasks; use fewer values, and give each subtask more work", subtasks_max);
}

std::vector<Row> rows_in(const Axis::Range& range, const Scope& scope) {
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

  const auto padding = [](const std::string& end) { return end.starts_with('0') ? end.size() : 1; };
  const std::size_t width = std::max(padding(from), padding(to));
  if (width > name_bytes_max) refuse("the range's numbers have over {} digits; drop some zeros", name_bytes_max);
  std::vector<Row> rows;
  for (std::uint64_t i = 0; i <= span; ++i) {
    rows.push_back({fmt::format("{:0{}}", *first + static_cast<std::int64_t>(i), width)});
  }
  return rows;
}

/// Whether the axis uses one of these loop variables. A longer word that holds the name does not count.
bool uses_any(const Axis& axis, std::span<const std::string> names) {
  const std::string text =
      std::visit(Overloaded{[](const Axis::Values&) { return std::string(); },
                            [](const Axis::Range& range) { return range.first + ' ' + range.last; },
                            [](const Axis::Pattern& pattern) { return pattern.path; }},
                 axis.source);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = rest.substr(0, variable_name_length(rest));
    if (std::ranges::find(names, word) != names.end()) return true;
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return false;
}

}  // namespace

struct Unroller::Walk {
  const Rule& rule;
  const std::vector<Axis>& axes;
  const std::function<void(const Row&)>& visit;
  std::vector<std::optional<std::vector<Row>>> fixed;  // For each axis that does not depend on an earlier one.
  Row row;
};

void Unroller::unroll(const Rule& rule, const RuleSpec& spec, const std::function<void(const Row&)>& visit) {
  Walk walk{rule, spec.axes, visit};
  std::size_t product = 1;
  std::size_t earlier = 0;
  for (const Axis& axis : spec.axes) {
    auto& rows = walk.fixed.emplace_back();
    if (!uses_any(axis, std::span(rule.loop).first(earlier))) {
      rows = rows_of(axis, {.vars = &vars_, .loop = rule.loop});
      product *= rows->size();
      if (subtasks_ + product > subtasks_max) at_line(axis.line, refuse_size);
    }
    earlier += axis.variables;
  }
  if (product > 0) at_line(spec.line, [&] { descend(walk, 0); });
}

void Unroller::descend(Walk& walk, std::size_t level) {
  if (level == walk.axes.size()) {
    if (++subtasks_ > subtasks_max) refuse_size();
    return walk.visit(walk.row);
  }
  const auto& fixed = walk.fixed[level];
  const auto computed = fixed ? std::vector<Row>() : rows_of(walk.axes[level], {&vars_, walk.rule.loop, walk.row});
  const std::vector<Row>& rows = fixed ? *fixed : computed;
  if (rows.empty() && ++dead_ends_ > subtasks_max) {
    refuse("the task's loops come up empty over {} times; narrow the outer ranges", subtasks_max);
  }
  const std::size_t kept = walk.row.size();
  for (const Row& values : rows) {
    walk.row.insert(walk.row.end(), values.begin(), values.end());
    descend(walk, level + 1);
    walk.row.resize(kept);
  }
}

std::vector<Row> Unroller::rows_of(const Axis& axis, const Scope& scope) {
  const auto listed = [](const Axis::Values& list) {
    std::vector<Row> rows;
    for (const std::string& value : list.values) rows.push_back({value});
    return rows;
  };
  return at_line(axis.line, [&] {
    return std::visit(Overloaded{listed, [&](const Axis::Range& range) { return rows_in(range, scope); },
                                 [&](const Axis::Pattern& pattern) { return match(pattern, axis, scope); }},
                      axis.source);
  });
}

std::vector<Row> Unroller::match(const Axis::Pattern& pattern, const Axis& axis, const Scope& scope) {
  const Expansion expansion = expand(pattern.path, scope, Unset::bind);
  auto [glob, paths] = finder_.match(expansion);
  std::set<Row> rows;  // With a `*` in the pattern, several files may give the same values.
  for (std::string& path : paths) {
    std::vector<Variable> bound;
    if (made_.covers(path) || !glob.starts_like(path, &bound)) continue;
    if (bound.size() != axis.variables) refuse("a variable cannot be set from inside [...]; move it out");
    Row row;
    for (Variable& variable : bound) row.push_back(std::move(variable.value));
    rows.insert(std::move(row));
    matched_.push_back(std::move(path));
  }
  if (rows.empty() && !unmatched_) unmatched_ = {expansion, axis.line};
  return {rows.begin(), rows.end()};
}

}  // namespace artel::task_file
