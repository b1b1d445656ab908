#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/journal/lineage.hpp"
#include "lib/journal/roster.hpp"

namespace artel {

/// Who has which checkpoint of each subtask.
class Checkpoints {
 public:
  struct Held {
    Checkpoint checkpoint;
    std::vector<SeatId> holders;  // The live ones.
    bool is_parked = false;
  };

  Checkpoints(const Roster& roster, const Lineage& lineage) : roster_(roster), lineage_(lineage) {}

  void apply(SubtaskId subtask, SeatId author, const Checkpointed& saved);
  void forget(SubtaskId subtask);

  /// Those that are to be had, and were made from the inputs that the subtask has now. The furthest first.
  std::vector<Held> usable(SubtaskId subtask) const;

  /// The time in the first of those.
  Duration saved(SubtaskId subtask) const;

 private:
  using Key = std::tuple<SubtaskId, SeatId, bool>;  // With whether it is parked.

  const Roster& roster_;
  const Lineage& lineage_;
  std::map<Key, Checkpoint> latest_;
};

}  // namespace artel
