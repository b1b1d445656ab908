#pragma once

#include <map>
#include <vector>

#include "lib/journal/entry.hpp"

namespace artel {

enum class ClaimUse : std::uint8_t { fresh, running, spent };

/// The highest claim on a subtask.
struct Ownership {
  Claim claim;
  SeatId owner{};
  Edition plan;  // The newest that was known to whoever granted it.
  ClaimUse use = ClaimUse::fresh;
};

/// A run that started and has not been heard to end. It may be under a claim that is no longer the highest.
struct OpenRun {
  SubtaskId subtask{};
  SeatId seat{};
  Duration since{};
  Hash128 read;
  Duration resumed{};
  bool is_cold = false;
};

/// What has gone wrong with a subtask so far.
struct Setbacks {
  std::uint32_t full_disks = 0;
  std::optional<std::uint32_t> backup_epoch;  // Of the claim for its latest backup...
  Duration backed_up_at{};                    // ...and when that was granted.
};

/// Who may run each subtask, and who is running it.
class Claims {
 public:
  using OpenRuns = std::map<std::pair<SubtaskId, SeatId>, OpenRun>;

  void resize(std::size_t subtasks) { ownerships_.resize(subtasks); }
  /// The outcome is the same in whichever order claims arrive.
  void raise(SubtaskId subtask, const Ownership& ownership);
  void open_run(const OpenRun& run) { open_runs_[{run.subtask, run.seat}] = run; }
  std::optional<OpenRun> close_run(SubtaskId subtask, SeatId seat) {
    const auto run = open_runs_.extract({subtask, seat});
    return run ? std::optional(run.mapped()) : std::nullopt;
  }
  /// Its runs must have been closed.
  void forget(SubtaskId subtask) {
    ownerships_[subtask] = {};
    setbacks_.erase(subtask);
  }

  Setbacks& record_setback(SubtaskId subtask) { return setbacks_[subtask]; }

  const Ownership& operator[](SubtaskId subtask) const { return ownerships_[subtask]; }
  const OpenRuns& open_runs() const { return open_runs_; }
  std::vector<OpenRun> open_runs(SubtaskId subtask) const;
  Setbacks setbacks(SubtaskId subtask) const;

 private:
  Table<SubtaskId, Ownership> ownerships_;
  OpenRuns open_runs_;
  std::map<SubtaskId, Setbacks> setbacks_;
};

}  // namespace artel
