#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "lib/journal/subtask_states.hpp"

namespace artel {

/// The state of a task, as a function of the entries seen. Each seat's entries must come in order, but seats may be
/// interleaved in any way. Their facts must outlive the view, or be superseded.
class View {
 public:
  /// Of the commands in settled rounds, it keeps the names of so many of the latest.
  explicit View(std::shared_ptr<const Graph> posted, std::size_t names_kept = 0);
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  void apply(SeatId author, const KeptEntry& entry) {
    add(author, entry);
    settle();
  }
  /// The same for many entries, so that those who came and went cost one walk of the graph. Ask nothing in between.
  void add(SeatId author, const KeptEntry& entry);
  void settle() { states_.on_liveness_changed(std::exchange(came_or_went_, {})); }
  void remember_work(RuleId rule, Duration work) { states_.estimates.remember(rule, work); }

  /// It grows as entries are applied, which moves its subtasks and files in memory.
  const Graph& graph() const { return states_.graph; }
  /// Why the graph cannot grow as its batches, or the directories that were made, would have it.
  std::optional<std::string> flaw() const { return states_.listings.flaw(); }
  /// Its user may yet add to it.
  bool is_open() const { return states_.listings.batches() != nullptr && !states_.listings.batches()->is_closed(); }
  /// The time of the latest batch or receipt.
  Duration busy_until() const { return busy_until_; }
  const Task& task() const { return graph().task(); }
  /// As the graph's, but with the memory that its runs have shown it to need.
  const Resources& needs(SubtaskId subtask) const { return states_.grown_needs.of(graph(), subtask); }
  const GrownNeeds& grown_needs() const { return states_.grown_needs; }
  const Roster& roster() const { return roster_; }
  const Holdings& holdings() const { return holdings_; }
  const Claims& claims() const { return states_.claims; }
  const Lineage& lineage() const { return states_.lineage; }
  const Loops& loops() const { return states_.loops; }
  const Checkpoints& checkpoints() const { return states_.checkpoints; }
  const std::set<SeatId>& backlogged() const { return states_.backlogged(); }
  const Permits& permits() const { return states_.permits; }
  const TrackRecords& track_records() const { return states_.track_records; }
  const LackedPaths& lacked_paths() const { return states_.lacked_paths; }
  /// Each live member lacks one of its absolute inputs.
  bool is_lacked_by_all(SubtaskId subtask) const;
  const Exclusions& exclusions() const { return states_.exclusions; }
  const Estimates& estimates() const { return states_.estimates; }

  SeatId founder() const { return states_.founder(); }
  /// Null until somebody has written one.
  const Planned* plan() const { return plan_; }
  Edition plan_edition() const { return plan_edition_; }
  Placement placement(SubtaskId subtask) const { return states_.placement(subtask); }
  const Wanted* wanted() const { return wanted_; }
  Edition wanted_edition() const { return wanted_edition_; }
  /// Whether an agent of that name has said which cached runs of the present graph it confirms.
  bool has_checked_cached_runs(AgentTag agent) const;
  Duration latest_time() const { return latest_time_; }

  Workload workload(SeatId seat) const { return states_.workload(seat); }
  /// The needed subtasks that nobody may start: their claim is spent or their owner gone, and no run is going.
  const std::set<SubtaskId>& orphans() const { return states_.orphans(); }
  /// A live member is running it, under whichever claim.
  bool is_running(SubtaskId subtask) const { return states_.is_running(subtask); }
  /// Its claim is unused and allows a run, and it is not running unless that claim is for a backup.
  bool awaits_start(SubtaskId subtask) const { return states_.awaits_start(subtask); }
  /// How many of a family's subtasks could have their first run now.
  std::uint32_t untried(Family family) const { return states_.untried(family); }
  /// The open runs of a subtask on seats that are, or are not, still there.
  std::vector<OpenRun> runs_on(Liveness liveness, SubtaskId subtask) const;

  /// The claim with which the owner passes a subtask on.
  Grant hand_over(SubtaskId subtask) const;
  /// The claim with which anybody takes it. Under `at_most` that is no permit...
  Grant seize(SubtaskId subtask, SeatId author) const;
  /// ...and this is one, for a subtask that has none.
  Grant permit(SubtaskId subtask, SeatId author) const;

  /// The commands whose ownership, placement or lineage may have changed since the last call, each once. Only now
  /// is what a displaced directory gave rise to retired, so that its receipt can first be restored at no cost.
  std::vector<SubtaskId> take_changes() { return states_.take_changes(); }
  /// The commands that are new since the last call, in a task that has cached runs.
  std::vector<SubtaskId> take_admitted() { return states_.take_admitted(); }

  /// What the rounds that were settled since the last call have made. Some of it may still be in use.
  std::vector<Digest> take_settled_files() { return states_.take_settled_files(); }

  /// With those of settled rounds.
  std::size_t commands_so_far() const {
    return graph().commands() + loops().settled().forgotten + loops().settled().left_out;
  }

  /// Counts all that a seat owns among the changes.
  void touch_all_of(SeatId owner) { states_.touch_all_of({owner}); }
  std::map<SubtaskId, SignedReceipt> take_displaced() { return states_.lineage.take_displaced(); }

 private:
  void take_in(SeatId author, const Receipt& receipt, Round round);
  void take_in(SeatId author, const Settled& settled);

  Roster roster_;
  Holdings holdings_;
  SubtaskStates states_;

  std::set<SeatId> came_or_went_;
  const Planned* plan_ = nullptr;
  Edition plan_edition_;
  const Wanted* wanted_ = nullptr;
  Edition wanted_edition_;
  SeatId settled_by_{};
  std::size_t names_kept_;
  Duration latest_time_{};
  Duration busy_until_{};
  std::map<AgentTag, std::uint32_t> commands_checked_;
};

}  // namespace artel
