#pragma once

#include "agent/community/peers.hpp"
#include "agent/community/replica.hpp"

namespace artel {

/// Gives the task's posting back to a board that has lost it, as one restored from an old copy has.
class Reposting {
 public:
  Reposting(Replica& replica, Peers& peers, std::size_t part_bytes)
      : replica_(replica), peers_(peers), part_bytes_(part_bytes) {}

  void on_asked(ListCursor board_has);
  void on_beat();

 private:
  Replica& replica_;
  Peers& peers_;
  std::size_t part_bytes_;
  std::optional<ListCursor> answered_;  // In this beat.
  std::uint32_t beats_asked_ = 0;
};

}  // namespace artel
