#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/community/replica.hpp"
#include "agent/node/effect_queue.hpp"

namespace artel {

/// Has this node look for the task's absolute inputs, and tells the community which it lacks. It keeps looking for
/// those, since a file system may yet be mounted, or another subtask may write them.
class PathCheck {
 public:
  PathCheck(Replica& replica, EffectQueue& effects) : replica_(replica), effects_(effects) {}

  void reconsider(SubtaskId subtask);
  /// Starts a check of the paths that are due.
  void advance();
  void on_checked(const PathsChecked& checked);
  void on_beat();

  /// Nobody has looked for one of its paths yet.
  bool holds_back(SubtaskId subtask) const;

 private:
  /// The host is looking for these paths, and these subtasks were ready when it began.
  struct Check {
    std::vector<std::string> paths;
    std::set<SubtaskKey> ready;
    std::uint64_t beat = 0;
  };

  void note(const std::vector<std::string>& paths, const std::vector<bool>& present);
  void fail_if_lacking(SubtaskKey key);

  Replica& replica_;
  EffectQueue& effects_;
  std::map<std::string, bool, std::less<>> is_checked_;
  std::set<std::string> lacked_;
  Check due_;
  std::optional<Check> underway_;
  std::map<SubtaskKey, std::size_t> rechecked_;  // With so many failed runs.
  std::uint64_t next_review_beat_ = 0;
};

}  // namespace artel
