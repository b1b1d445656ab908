#pragma once

#include <map>
#include <set>
#include <vector>

#include "lib/journal/kept_entry.hpp"

namespace artel {

/// The files that a task's members or batches have put on a board, and that the members may still count on.
class ParkedFiles {
 public:
  void read(SeatId author, const KeptEntry& entry);
  void keep(const Digest& digest, Round until = {});

  std::set<Digest> all() const;

  /// Those that a snapshot or a later checkpoint has replaced since the last call.
  std::vector<Digest> take_replaced() { return std::exchange(replaced_, {}); }

 private:
  std::map<Digest, Round> until_;  // With no round, for good.
  std::map<std::pair<SubtaskKey, SeatId>, Digest> checkpoints_;
  std::vector<Digest> replaced_;
};

}  // namespace artel
