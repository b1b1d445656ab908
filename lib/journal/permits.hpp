#pragma once

#include <map>
#include <set>

#include "lib/base/ids.hpp"

namespace artel {

/// The subtasks of the rules with `at_most`, by where they stand.
struct Permits {
  struct OfRule {
    std::set<SubtaskId> holding;  // They have a permit, or a run.
    std::set<SubtaskId> waiting;  // They are ready but for that.
  };

  void set(RuleId rule, SubtaskId subtask, bool is_holding, bool is_waiting) {
    const auto put = [subtask](std::set<SubtaskId>& subtasks, bool is_in) {
      if (is_in) subtasks.insert(subtask);
      if (!is_in) subtasks.erase(subtask);
    };
    put(by_rule[rule].holding, is_holding);
    put(by_rule[rule].waiting, is_waiting);
  }

  std::map<RuleId, OfRule> by_rule;
};

}  // namespace artel
