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

  /// What the board had as these were posted.
  void add_parked(std::span<const File> files, std::span<const CachedRun> cached_runs);

  // What is said with a round counts only until that is settled.
  void set(SeatId holder, const Digest& digest, bool held, Round round);
  void apply(const Parked& parked, Round round);
  void apply(const Settled& settled);
  void apply(SeatId author, const RelayPlace& relay_place);

  bool holds(SeatId holder, const Digest& digest) const;
  /// In the order of their seats, so that all members see the same first.
  std::vector<SeatId> live_holders(const Digest& digest) const;
  bool has_ever_held(SeatId seat) const { return holders_.contains(seat); }
  bool is_parked(const Digest& digest) const { return of(digest).verdict().parked; }

  /// It is shipped, or has been spoken of with no round.
  bool is_lasting(const Digest& digest) const { return of(digest).is_lasting; }
  bool is_available(const Digest& digest) const;

  /// The places of those who are fetching it, lost ones too.
  const std::map<SeatId, std::uint64_t>& relay_places(const Digest& digest) const;

  /// The entry that would overrule all that is known about the board's copy.
  Parked restate(const Digest& digest, bool parked) const { return {digest, of(digest).verdict().version + 1, parked}; }

 private:
  struct Holder {
    SeatId seat{};
    Round until{};
  };
  struct Word {
    Round until{};
    std::uint32_t version = 0;
    bool parked = false;
    bool is_restated = false;  // By the snapshot in force.
  };
  struct Copies {
    Few<Holder> holders;  // By seat. A lost one stays, for it may come back.
    Few<Word> words;      // On the board's copy.
    bool is_lasting = false;

    Word verdict() const;
  };

  void add(const Digest& digest, const Word& word);
  const Copies& of(const Digest& digest) const;

  const Roster& roster_;
  std::unordered_map<Digest, Copies> copies_;
  std::set<SeatId> holders_;
  std::unordered_map<Digest, std::map<SeatId, std::uint64_t>> relay_places_;
};

}  // namespace artel
