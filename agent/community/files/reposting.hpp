#pragma once

#include "agent/community/replica.hpp"

namespace artel {

/// Gives the task's posting back to a board that has lost it, as one restored from an old copy has.
class Reposting {
 public:
  explicit Reposting(Replica& replica) : replica_(replica) {}

  void on_asked(ListCursor board_has);
  void on_beat();

 private:
  Replica& replica_;
  std::optional<ListCursor> answered_;  // In this beat.
  std::uint32_t beats_asked_ = 0;
};

}  // namespace artel
