#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "lib/journal/kept_entry.hpp"

namespace artel {

/// Tells which entries are superseded: a view is the same without them, whatever else it is given. What is left of the
/// journals is a snapshot. This needs no graph, so a board can tell too.
class Supersession {
 public:
  /// Each seat's entries must come in order, and outlive this object.
  void read(SeatId author, const KeptEntry& entry);
  /// It is of a kind that can be.
  static bool may_cover(const KeptEntry& entry);
  /// An entry that was read supersedes it.
  bool covers(SeatId author, const KeptEntry& entry) const;

 private:
  /// A run has begun under it, or else it was only granted.
  using UsedClaim = std::pair<Claim, bool>;
  void raise(std::uint64_t subtask, const UsedClaim& claim);

  Edition plan_;
  Edition wanted_;
  std::map<SeatId, std::uint32_t> calls_;
  std::unordered_map<std::uint64_t, UsedClaim> claims_;
  std::pair<Round, SeatId> settled_;
  std::map<std::tuple<SubtaskKey, SeatId, bool>, const Checkpointed*> checkpoints_;  // The latest of each kind.
  std::map<SeatId, const Confirmed*> confirmations_;
  std::map<SeatId, const Offered*> offers_;  // Each seat's latest, unless a run has ended since.
  std::set<const Offered*> unused_offers_;
};

}  // namespace artel
