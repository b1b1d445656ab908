#pragma once

#include <set>

#include "agent/community/replica.hpp"

namespace artel {

/// Fails a subtask of ours that one agent after another cannot start, once there is nobody left to try.
class Tryouts {
 public:
  explicit Tryouts(Replica& replica) : replica_(replica) {}

  void reconsider(SubtaskId subtask);
  void on_beat();

 private:
  bool is_hopeless(SubtaskId subtask) const;

  Replica& replica_;
  std::set<SubtaskKey> waiting_;
};

}  // namespace artel
