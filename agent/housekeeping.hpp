#pragma once

#include "agent/community/node.hpp"

namespace artel {

/// Paces an agent's way back from a full disk. Each relapse doubles the wait, so that work goes to nodes with room.
class Housekeeping {
 public:
  explicit Housekeeping(Node& node) : node_(node) {}

  /// True when it is time to delete what can go and look again; `on_room_made` must follow.
  bool on_beat();
  void on_room_made(bool enough);

 private:
  Node& node_;
  std::uint64_t beats_full_ = 0;
  std::uint64_t beats_well_ = 0;
  std::uint64_t beats_to_wait_ = 2;
  bool looking_ = false;
};

}  // namespace artel
