#pragma once

#include <set>
#include <span>
#include "lib/journal/entry.hpp"

namespace artel {

/// What a member confirms. It names the rule, since only a member that fits the rule may speak for it.
Hash128 context_key(RuleId rule, const Context& context);

/// Decides whether a run of an earlier task may stand for a subtask. It has the subtask's signature, and like any
/// receipt it must have read what the subtask would read now; the rest is checked here.
class Reuse {
 public:
  /// False if all of them were confirmed already.
  bool confirm(std::span<const Hash128> contexts);
  /// A run of this task has changed a file that the cached run names.
  void outdate(const Receipt& cached_run) { outdated_.insert(&cached_run); }

  /// It came after the same runs, and nothing that it names has been changed by this task.
  bool still_applies(const Receipt& cached_run, Hash128 after_key) const;
  /// A member has seen the same programs and files that it did, if it names any.
  bool is_confirmed(RuleId rule, const Receipt& cached_run) const;

 private:
  std::set<Hash128> confirmed_;
  std::set<const Receipt*> outdated_;  // Only looked up, so addresses decide nothing.
};

}  // namespace artel
