#include "lib/task/file/feeds.hpp"

#include <algorithm>

#include "lib/task/file/absolute_paths.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

bool is_pattern(const Axis& axis) { return std::holds_alternative<Axis::Pattern>(axis.source); }

/// With no value for the first `unknown` loop variables.
Expansion expand_blindly(const Spec& spec, RuleId rule, const Text& text, std::size_t unknown, Unset unset) {
  const std::vector<std::string> values(unknown, std::string(unknown_value));
  return at_line(text.line, [&] {
    Expansion expansion = expand(text.value, {&spec.vars, spec.header.rules[rule].loop, values}, unset);
    normal_path(unset == Unset::bind && is_absolute(expansion) ? below_the_root(expansion).text : expansion.text);
    return expansion;
  });
}

void add_outputs(const Spec& spec, RuleId rule, bool only_directories, PatternIndex& index) {
  for (const Text& output : spec.rules[rule].outputs) {
    Expansion path = expand_blindly(spec, rule, output, spec.header.rules[rule].loop.size(), Unset::refuse);
    if (!only_directories || path.text.ends_with('/')) index.add(std::move(path), rule);
  }
}

/// Whether it has no text, and none of these variables.
bool is_bare(const NamePattern& name, std::span<const std::string> variables = {}) {
  return std::ranges::all_of(name.tokens, [&](const Token& token) {
    return token.kind != Token::Kind::text && std::ranges::count(variables, token.text) == 0;
  });
}

/// Whether they differ only in which variables and wildcards they have.
bool are_alike(const NamePattern& one, const NamePattern& other) {
  return std::ranges::equal(one.tokens, other.tokens, {}, &Token::literal, &Token::literal);
}

bool takes_any_below(const Glob& glob, std::size_t depth) {
  return std::ranges::all_of(std::span(glob.parts).subspan(depth),
                             [](const NamePattern& name) { return is_bare(name); });
}

bool forgets_text(const NamePattern& name) {
  return std::ranges::any_of(name.tokens, [](const Token& token) {
    return token.kind != Token::Kind::text && (token.kind != Token::Kind::any || token.text.empty());
  });
}

}  // namespace

Feeds::Feeds(const Spec& spec) {
  PatternIndex directories;
  if (std::ranges::any_of(spec.rules,
                          [](const RuleSpec& rule) { return std::ranges::any_of(rule.axes, is_pattern); })) {
    for (const RuleId rule : spec.rules.ids()) add_outputs(spec, rule, true, directories);
  }
  for (const RuleId rule : spec.rules.ids()) {
    const std::size_t before = feeds_.size();
    std::size_t earlier = 0;
    for (const Axis& axis : spec.rules[rule].axes) {
      if (is_pattern(axis)) at_line(axis.line, [&] { find_feed(spec, rule, axis, earlier, directories); });
      earlier += axis.variables;
    }
    if (feeds_.size() > before) add_outputs(spec, rule, false, fed_outputs_);
    if (spec.rules[rule].when || spec.rules[rule].is_left_out) add_outputs(spec, rule, false, conditional_outputs_);
    if (spec.header.rules[rule].is_in_loop) add_outputs(spec, rule, false, round_outputs_);
  }
  put_makers_first(spec);
  drop_later_makers(spec);
}

void Feeds::find_feed(const Spec& spec, RuleId rule, const Axis& axis, std::size_t earlier,
                      const PatternIndex& directories) {
  const Expansion path =
      expand_blindly(spec, rule, {std::get<Axis::Pattern>(axis.source).path, axis.line}, earlier, Unset::bind);
  if (is_absolute(path)) return;
  const Glob glob = Glob::parse(path, Brackets::sets);
  // `$sample/reads.fq` could match in any directory, such as the task's last `report/`, and surely does not mean to.
  const bool starts_bare = is_bare(glob.parts.front(), std::span(spec.header.rules[rule].loop).first(earlier));
  std::optional<std::size_t> own_depth;
  bool takes_all_its_own = false;
  for (const PatternIndex::Output* directory : directories.near(path)) {
    const std::vector<NamePattern>& parts = directory->path.parts;
    if (parts.size() >= glob.parts.size() || (starts_bare && !is_bare(parts.front()))) continue;
    if (directory->rule == rule) {
      if (std::equal(parts.begin(), parts.end(), glob.parts.begin(), are_alike)) own_depth = parts.size();
      const auto takes = [](const NamePattern& made, const NamePattern& sought) {
        return is_bare(sought) || are_alike(made, sought);
      };
      takes_all_its_own |=
          std::equal(parts.begin(), parts.end(), glob.parts.begin(), takes) && takes_any_below(glob, parts.size());
      continue;
    }
    Feed& feed = feeds_[&axis];
    if (std::ranges::any_of(std::span(glob.parts).first(parts.size()), forgets_text)) {
      feed.tells_directories_apart = false;
    }
    if (!feed.makers.insert(directory->rule).second) continue;
    patterns_[directory->rule].push_back(glob);
    patterns_[directory->rule].push_back(Glob::parse(path, Brackets::literal));
  }
  // A pattern over shipped files of one kind, such as `data/$group/$id.csv`, may just lie beside the outputs.
  if (feeds_.contains(&axis) ? own_depth || takes_all_its_own : own_depth && takes_any_below(glob, *own_depth))
    own_loop_line_ = axis.line;
}

void Feeds::put_makers_first(const Spec& spec) {
  Table<RuleId, bool> is_seen(spec.rules.size());
  std::vector<std::pair<RuleId, bool>> stack;  // With whether its makers are done.
  for (const RuleId root : spec.rules.ids()) {
    for (stack.emplace_back(root, false); !stack.empty();) {
      const auto [rule, is_ready] = stack.back();
      stack.pop_back();
      if (is_ready) order_.push_back(rule);
      if (is_seen[rule]) continue;
      is_seen[rule] = true;
      stack.emplace_back(rule, true);
      for (const Axis& axis : spec.rules[rule].axes) {
        const Feed* feed = of(axis);
        if (feed == nullptr) continue;
        for (auto maker = feed->makers.rbegin(); maker != feed->makers.rend(); ++maker)
          stack.emplace_back(*maker, false);
      }
    }
  }
}

/// Of two rules that might feed each other, only the second sees the other's directories.
void Feeds::drop_later_makers(const Spec& spec) {
  Table<RuleId, bool> is_earlier(spec.rules.size());
  for (const RuleId rule : order_) {
    for (const Axis& axis : spec.rules[rule].axes) {
      if (const auto feed = feeds_.find(&axis); feed != feeds_.end())
        std::erase_if(feed->second.makers, [&](RuleId maker) { return !is_earlier[maker]; });
    }
    is_earlier[rule] = true;
  }
}

void Feeds::refuse_loops_over_own_outputs() const {
  if (!own_loop_line_) return;
  refuse_at(*own_loop_line_,
            "this loops over a directory that its own subtasks make, and would stop after one round; count the rounds "
            "with a range such as `t: 1..10`, or write the outputs where the pattern does not reach");
}

const Feeds::Feed* Feeds::of(const Axis& axis) const {
  const auto found = feeds_.find(&axis);
  return found == feeds_.end() ? nullptr : &found->second;
}

bool Feeds::lists(RuleId maker, std::string_view directory) const {
  const auto found = patterns_.find(maker);
  return found != patterns_.end() &&
         std::ranges::any_of(found->second, [&](const Glob& glob) { return glob.reaches_into(directory); });
}

}  // namespace artel::task_file
