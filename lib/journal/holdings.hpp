#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "lib/journal/roster.hpp"

namespace artel {

/// Who has which file, and who is getting it.
class Holdings {
 public:
  Holdings(const Task& task, const Roster& roster);

  void set(SeatId holder, const Digest& digest, bool held);
  void apply(const Parked& parked);
  void apply(SeatId author, const RelayPlace& relay_place);

  bool holds(SeatId holder, const Digest& digest) const;
  /// In the order of their seats, so that all members see the same first.
  std::vector<SeatId> live_holders(const Digest& digest) const;
  bool has_ever_held(SeatId seat) const { return holders_.contains(seat); }
  bool is_parked(const Digest& digest) const { return of(digest).parked; }
  bool is_available(const Digest& digest) const;

  /// The places of those who are fetching it, lost ones too.
  const std::map<SeatId, std::uint64_t>& relay_places(const Digest& digest) const;

  /// The entry that would overrule all that is known about the board's copy.
  Parked restate(const Digest& digest, bool parked) const { return {digest, of(digest).version + 1, parked}; }

 private:
  struct Copies {
    Few<SeatId> holders;  // Sorted. A lost one stays, for it may come back.
    std::uint32_t version = 0;
    bool parked = false;
  };
  const Copies& of(const Digest& digest) const;

  const Roster& roster_;
  std::unordered_map<Digest, Copies> copies_;
  std::set<SeatId> holders_;
  std::unordered_map<Digest, std::map<SeatId, std::uint64_t>> relay_places_;
};

}  // namespace artel
