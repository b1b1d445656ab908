#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "lib/journal/cached_receipts.hpp"
#include "lib/journal/checkpoints.hpp"
#include "lib/journal/claims.hpp"
#include "lib/journal/estimates.hpp"
#include "lib/journal/exclusions.hpp"
#include "lib/journal/kept_entry.hpp"
#include "lib/journal/listings.hpp"
#include "lib/journal/loops.hpp"
#include "lib/journal/permits.hpp"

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

/// The part of a view that goes by subtasks. What is said of one that the graph does not have is kept until it does.
class SubtaskStates {
 public:
  SubtaskStates(std::shared_ptr<const Graph> posted, const Roster& roster, const Holdings& holdings);
  SubtaskStates(const SubtaskStates&) = delete;
  SubtaskStates& operator=(const SubtaskStates&) = delete;

  /// Call it once the roster and the holdings have taken the entry in.
  void apply(SeatId author, const KeptEntry& entry);
  void adopt(const Planned& plan);

  /// So many settled commands keep their ids and names.
  void adopt(const Settled& settled, std::size_t commands_spared);

  void on_liveness_changed(const std::set<SeatId>& seats);

  SeatId founder() const { return founder_; }
  Placement placement(SubtaskId subtask) const { return placements_[subtask]; }
  Workload workload(SeatId seat) const;
  /// Those with a backlog, live or not.
  const std::set<SeatId>& backlogged() const { return backlogged_; }
  const std::set<SubtaskId>& orphans() const { return orphans_; }
  bool is_running(SubtaskId subtask) const;
  bool awaits_start(SubtaskId subtask) const;
  std::uint32_t untried(Family family) const { return untried_[family]; }
  std::vector<SubtaskId> take_changes();
  std::vector<SubtaskId> take_admitted() { return std::exchange(admitted_, {}); }
  std::vector<Digest> take_settled_files() { return std::exchange(settled_files_, {}); }
  void touch_all_of(const std::set<SeatId>& owners);

  Listings listings;
  const Graph& graph = listings.graph();
  Claims claims;
  GrownNeeds grown_needs;
  Lineage lineage;
  Loops loops{listings, lineage};
  Checkpoints checkpoints;
  Permits permits;
  TrackRecords track_records;
  LackedPaths lacked_paths;
  Exclusions exclusions;
  Estimates estimates{graph.task()};

 private:
  /// How a subtask is counted in its owner's workload.
  struct Tally {
    SeatId owner{};
    bool needed = false;
    bool backlog = false;
    bool untried = false;
    bool changed = false;
    bool admitted = false;
  };
  struct Granted {
    Ownership ownership;
    Grounds grounds{};
  };
  /// What an entry says of one subtask. It points to no fact that may be superseded.
  struct Mention {
    SeatId author{};
    Duration at{};
    std::variant<Granted, const Started*, const Receipt*, const Abandoned*, Rare<Checkpointed>> what;
    Round round{};
  };

  void found(SeatId founder);
  void add(const Added& added);
  void deliver(SubtaskKey key, const Mention& mention);
  void grant(SubtaskId subtask, const Granted& granted, Duration at);
  void start(SeatId author, SubtaskId subtask, const Started& started, Duration at);
  void accept(SeatId author, SubtaskId subtask, const Receipt& receipt, Duration at);
  void abandon(SeatId author, SubtaskId subtask, const Abandoned& abandoned, Duration at);
  /// False if the author had none.
  std::optional<OpenRun> end_run(SeatId author, SubtaskId subtask, const Claim& claim);
  void on_runs_changed(SubtaskId subtask);
  void reset(SubtaskId subtask);
  void apply_pin(SubtaskId subtask);
  void reconsider(SubtaskId subtask);
  void follow_lineage();
  void follow(const Growth& growth);
  void admit(SubtaskId subtask);
  void touch(SubtaskId subtask);
  bool is_orphan(SubtaskId subtask) const;
  bool is_limited(SubtaskId subtask) const { return graph.task().rule_of(subtask).at_most.has_value(); }

  const Roster& roster_;
  const Holdings& holdings_;
  CachedReceipts cached_receipts_{graph, lineage};

  SeatId founder_{};
  const Planned* plan_ = nullptr;
  Table<SubtaskId, Placement> placements_;
  Table<SubtaskId, Tally> tallies_;
  std::unordered_map<SeatId, Workload> workloads_;
  std::set<SeatId> backlogged_;
  Table<Family, std::uint32_t> untried_;
  std::set<SubtaskId> orphans_;
  std::vector<SubtaskId> changes_;
  std::vector<SubtaskId> admitted_;
  std::vector<Digest> settled_files_;
  std::unordered_map<SubtaskKey, const Pin*> pins_;
  std::unordered_map<SubtaskKey, std::vector<Mention>> early_mentions_;
  std::unordered_map<SubtaskKey, Placement> early_placements_;
};

}  // namespace artel
