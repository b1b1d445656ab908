#pragma once

#include <map>

#include "lib/task/file/pattern_index.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// Which rules make directories that other rules may loop over. It is judged from the task file alone, so that it is
/// the same whatever has been made so far. Throws Mistake.
class Feeds {
 public:
  explicit Feeds(const Spec& spec);

  void refuse_loops_over_own_outputs() const;

  struct Feed {
    std::set<RuleId> makers;
    /// False if two directories may give the same values, as in `runs/*/$x`. They are then taken together.
    bool tells_directories_apart = true;
  };
  /// Null for an axis that sees only shipped files.
  const Feed* of(const Axis& axis) const;

  bool lists(RuleId maker, std::string_view directory) const;

  /// The file's order, but for makers moving ahead of those that they feed.
  const std::vector<RuleId>& order() const { return order_; }

  /// The outputs of the rules that are fed, whatever their values.
  const PatternIndex& fed_outputs() const { return fed_outputs_; }

  /// Likewise, of the rules that a `when` may leave out.
  const PatternIndex& conditional_outputs() const { return conditional_outputs_; }

  /// Likewise, of the rules in loops.
  const PatternIndex& round_outputs() const { return round_outputs_; }

 private:
  void find_feed(const Spec& spec, RuleId rule, const Axis& axis, std::size_t earlier, const PatternIndex& directories);
  void put_makers_first(const Spec& spec);
  void drop_later_makers(const Spec& spec);

  std::map<const Axis*, Feed> feeds_;
  std::map<RuleId, std::vector<Glob>> patterns_;  // By the maker that feeds them.
  std::vector<RuleId> order_;
  PatternIndex fed_outputs_;
  PatternIndex round_outputs_;
  PatternIndex conditional_outputs_;
  std::optional<std::size_t> own_loop_line_;
};

}  // namespace artel::task_file
