#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/community/replica.hpp"
#include "agent/node/effect_queue.hpp"

namespace artel {

/// The inputs that all of a rule's subtasks have.
class SharedInputs {
 public:
  /// Takes in a subtask of the rule that is ready, and those that are new since the last call.
  void follow(const Graph& graph, SubtaskId ready);
  std::vector<FileId> files(const Graph& graph) const;

 private:
  void narrow_to(const Graph& graph, const Subtask& subtask);

  std::size_t ids_seen_ = 0;
  std::vector<FileId> files_;
  std::vector<SubtaskId> junctions_;  // Kept whole, or each subtask would cost as much as all their files.
};

/// Follows the rules for which this seat may have warm processes, and ends those once they have no more work.
class WarmRules {
 public:
  WarmRules(const Replica& replica, EffectQueue& effects) : replica_(replica), effects_(effects) {}

  /// A run would have to start a warm process. One that its keeper has replaced by itself is not known of.
  bool is_cold(SubtaskId subtask) const;
  /// For a run that is about to start.
  std::optional<Warm> begin_run(SubtaskId subtask);
  /// Only a success leaves its process for the next run.
  void on_succeeded(SubtaskId subtask);
  void on_beat();
  void stop();

 private:
  struct Use {
    SharedInputs shared;
    std::size_t next_needed = 0;  // Where the last look for work stopped.
    TimePoint last_run;
    std::size_t free_processes = 0;
  };

  bool has_work(RuleId rule, Use& use) const;

  const Replica& replica_;
  EffectQueue& effects_;
  std::map<RuleId, Use> uses_;
};

}  // namespace artel
