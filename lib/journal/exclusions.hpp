#pragma once

#include <span>
#include <tuple>

#include "lib/journal/claims.hpp"
#include "lib/journal/lacked_paths.hpp"
#include "lib/journal/track_records.hpp"

namespace artel {

/// Who should run what: going by the members' offers, by the paths that they lack, and by what they have failed.
class Exclusions {
 public:
  Exclusions(const Graph& graph, const GrownNeeds& grown, const Roster& roster, const Claims& claims,
             const TrackRecords& records, const LackedPaths& lacked)
      : graph_(graph), grown_(grown), roster_(roster), claims_(claims), records_(records), lacked_(lacked) {}

  /// It could try, and no other that could has less against it. So a retry goes to another node, and an excluded node
  /// gets only what nobody else can have.
  bool fits(SeatId seat, SubtaskId subtask) const;
  /// Rises when somebody may have come to fit something, or ceased to, with no change of its offer.
  std::uint64_t revision() const { return records_.revision() + lacked_.revision(); }
  /// `runs` are the subtask's failed ones.
  bool could_try(const Member& member, SubtaskId subtask, std::span<const FailedRun> runs) const;
  /// It has shown that it cannot start the subtask.
  bool is_barred(const Member& member, std::span<const FailedRun> runs) const;
  /// More of its cores would not help.
  bool is_of_no_use(const Member& member, SubtaskId subtask, std::span<const FailedRun> runs) const;
  std::size_t failures_on(const Member& member, std::span<const FailedRun> runs) const;

 private:
  /// Whether it is faulty, how often it has failed this subtask, whether it is excluded, and whether it is untried
  /// where only a node that has succeeded can settle a doubt.
  using Handicap = std::tuple<bool, std::size_t, bool, bool>;
  Handicap handicap(const Member& member, SubtaskId subtask, std::span<const FailedRun> runs) const;
  bool declines(const Member& member, SubtaskId subtask) const;

  const Graph& graph_;
  const GrownNeeds& grown_;
  const Roster& roster_;
  const Claims& claims_;
  const TrackRecords& records_;
  const LackedPaths& lacked_;
};

}  // namespace artel
