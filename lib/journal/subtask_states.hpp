#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "lib/journal/cached_receipts.hpp"
#include "lib/journal/claims.hpp"
#include "lib/journal/exclusions.hpp"
#include "lib/journal/kept_entry.hpp"
#include "lib/journal/lineage.hpp"

namespace artel {

/// Where the latest plan puts a subtask.
struct Placement {
  SeatId seat{};
  std::uint32_t position = 0;
};

struct Workload {
  std::uint32_t owned = 0;    // Needed subtasks.
  std::uint32_t backlog = 0;  // Those of them that could start now.
  std::uint32_t busy_cores = 0;
};

/// The part of a view that goes by one graph's positions. When the graph grows, a new book is written from the same
/// entries. It passes over whatever names a subtask that its graph does not have.
class SubtaskStates {
 public:
  SubtaskStates(std::shared_ptr<const Graph> graph, const Roster& roster, const Holdings& holdings);
  SubtaskStates(const SubtaskStates&) = delete;
  SubtaskStates& operator=(const SubtaskStates&) = delete;

  /// Call it once the roster and the holdings have taken the entry in.
  void apply(SeatId author, const KeptEntry& entry);
  void adopt(const Planned& plan);
  void on_liveness_changed(SeatId seat);

  Placement placement(SubtaskId subtask) const { return placements_[subtask]; }
  Workload workload(SeatId seat) const;
  const std::set<SubtaskId>& orphans() const { return orphans_; }
  bool is_running(SubtaskId subtask) const;
  bool awaits_start(SubtaskId subtask) const;
  std::uint32_t untried(Family family) const { return untried_[family]; }
  std::vector<SubtaskId> take_changes();
  void touch_all_of(SeatId owner);
  /// The listed directories whose maker's standing receipt has changed since the last call.
  std::set<FileId> take_relisted() { return std::exchange(relisted_, {}); }

  const std::shared_ptr<const Graph> graph;
  Claims claims;
  Lineage lineage;
  TrackRecords track_records;
  Exclusions exclusions;

 private:
  /// How a subtask is counted in its owner's workload.
  struct Tally {
    SeatId owner{};
    bool needed = false;
    bool backlog = false;
    bool untried = false;
    bool changed = false;
  };

  void join(SeatId author, const Joined& joined);
  void grant(const Claimed& claimed, Duration at);
  void start(SeatId author, SubtaskId subtask, const Started& started, Duration at);
  void accept(SeatId author, SubtaskId subtask, const Receipt& receipt, Duration at);
  void abandon(SeatId author, SubtaskId subtask, const Abandoned& abandoned, Duration at);
  /// False if the author had none.
  bool end_run(SeatId author, SubtaskId subtask, const Claim& claim);
  void on_runs_changed(SubtaskId subtask);
  void follow_lineage();
  void touch(SubtaskId subtask);

  const Roster& roster_;
  CachedReceipts cached_receipts_{*graph, lineage};
  const Planned* plan_ = nullptr;
  Table<SubtaskId, Placement> placements_;
  Table<SubtaskId, Tally> tallies_;
  std::unordered_map<SeatId, Workload> workloads_;
  Table<Family, std::uint32_t> untried_;
  std::set<SubtaskId> orphans_;
  std::vector<SubtaskId> changes_;
  std::map<FileId, const Receipt*> listings_;
  std::set<FileId> relisted_;
};

}  // namespace artel
