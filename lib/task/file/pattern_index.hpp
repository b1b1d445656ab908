#pragma once

#include <map>
#include <set>

#include "lib/task/file/glob_index.hpp"

namespace artel::task_file {

/// Outputs whose paths are only partly known.
class PatternIndex {
 public:
  struct Output {
    Glob path;
    RuleId rule{};
    SubtaskId placeholder{};
  };

  /// Of the wildcards in `path`, only unknown values count.
  void add(Expansion path, RuleId rule, SubtaskId placeholder = {});
  void remove(SubtaskId placeholder);
  void renew_budget() { budget_ = {}; }
  bool empty() const { return by_prefix_.empty(); }

  /// Those that the path or glob might match, lie in or hold. It may name too many, but never too few.
  std::vector<const Output*> near(const Expansion& path) const;

 private:
  void add_near(const Glob& glob, std::vector<const Output*>& found) const;

  using ByPrefix = std::multimap<std::string, Output, std::less<>>;
  ByPrefix by_prefix_;  // The text before the first wildcard.
  std::multimap<SubtaskId, ByPrefix::iterator> by_placeholder_;
  std::set<std::size_t> prefix_lengths_;
  mutable GlobBudget budget_;
};

}  // namespace artel::task_file
