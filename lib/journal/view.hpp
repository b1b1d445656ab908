#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "lib/journal/claims.hpp"
#include "lib/journal/estimates.hpp"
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

/// The state of a task, as a function of the entries seen. Each seat's entries must come in order, but seats may be
/// interleaved in any way. Entries must outlive the view.
class View {
 public:
  explicit View(std::shared_ptr<const Graph> graph);
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  /// False, and ignored, if the entry does not fit this task.
  bool apply(SeatId author, const Entry& entry);
  void remember_work(RuleId rule, Duration work) { estimates_.remember(rule, work); }

  const Graph& graph() const { return *graph_; }
  const Task& task() const { return graph_->task(); }
  const Roster& roster() const { return roster_; }
  const Holdings& holdings() const { return holdings_; }
  const Claims& claims() const { return claims_; }
  const Lineage& lineage() const { return lineage_; }
  const Estimates& estimates() const { return estimates_; }

  SeatId founder() const { return founder_; }
  /// Null until somebody has written one.
  const Planned* plan() const { return plan_; }
  Edition plan_edition() const { return plan_edition_; }
  Placement placement(SubtaskId subtask) const { return placements_[subtask]; }
  const Wanted* wanted() const { return wanted_; }
  Duration latest_time() const { return latest_time_; }

  Workload workload(SeatId seat) const;
  /// The needed subtasks that nobody may start: their claim is spent or their owner gone.
  const std::set<SubtaskId>& orphans() const { return orphans_; }
  /// The open runs of a subtask on seats that are, or are not, still there.
  std::vector<OpenRun> runs_on(Liveness liveness, SubtaskId subtask) const;

  /// The subtasks whose title, placement or lineage may have changed since the last call, each once.
  std::vector<SubtaskId> take_changes();
  /// Counts all that a seat owns among the changes.
  void touch_all_of(SeatId owner);
  std::map<SubtaskId, SignedReceipt> take_displaced() { return lineage_.take_displaced(); }

 private:
  /// How a subtask is counted in its owner's workload.
  struct Tally {
    SeatId owner{};
    bool needed = false;
    bool backlog = false;
    bool changed = false;
  };

  bool fits(const Fact& fact) const;
  void join(SeatId author, const Joined& joined, Duration at);
  void grant(const Claimed& claimed);
  void adopt(Edition edition, const Planned& plan);
  void start(SeatId author, const Started& started, Duration at);
  void end_run(SeatId author, SubtaskId subtask, const Claim& claim);
  void accept(SeatId author, const Receipt& receipt);
  void hold(SeatId holder, const Digest& digest, bool held);
  void touch(SubtaskId subtask);

  std::shared_ptr<const Graph> graph_;
  Roster roster_;
  Holdings holdings_;
  Claims claims_;
  Lineage lineage_;
  Estimates estimates_;

  SeatId founder_{};
  const Planned* plan_ = nullptr;
  Edition plan_edition_;
  Table<SubtaskId, Placement> placements_;
  const Wanted* wanted_ = nullptr;
  Edition wanted_edition_;
  Duration latest_time_{};

  Table<SubtaskId, Tally> tallies_;
  std::map<SeatId, Workload> workloads_;
  std::set<SubtaskId> orphans_;
  std::vector<SubtaskId> changes_;
};

}  // namespace artel
