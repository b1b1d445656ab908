#pragma once

#include <optional>
#include <unordered_set>

#include "agent/community/files/result_upload.hpp"
#include "agent/community/membership/core_lease.hpp"
#include "agent/community/membership/failure_detector.hpp"
#include "agent/community/membership/leaving.hpp"
#include "agent/community/steward/plan_search.hpp"
#include "agent/community/steward/steward.hpp"
#include "agent/community/work/hand_over.hpp"

namespace artel {

/// An agent's place in one community. Events only bring the replica up to date; `advance` then does whatever the
/// replica shows to be due, so no step depends on a particular message having arrived.
class Seat {
 public:
  Seat(Node& node, Address board, const Admission& admission, TimePoint admitted, std::shared_ptr<const Graph> graph);

  // The actions of agent/modes.cpp.
  void read_journals() { gossip_.ping(board_seat); }
  void join(bool as_founder);
  void say_goodbye(std::string reason);
  /// Stops everything, and says nothing more to anybody.
  void close();

  // At any time before that.
  void on_sync(Sync sync, const Address& from);
  void on_fetch_rate(const FetchRate& rate);
  void on_rate_disputed(const RateDisputed& dispute);
  void on_board_closed();
  void call_the_board(bool as_member);
  /// Takes out of the set the files that this task still wants.
  void keep_wanted(std::unordered_set<Digest>& expendable) const;

  /// It is one of the task's files or checkpoints, wanted or not.
  bool uses(const Digest& digest) const;

  // Only between joining and saying goodbye.
  void on_ask(const Ask& ask) { hand_over_.on_ask(ask); }
  void on_withhold(const Withhold& request) { remakes_.withhold(request.digests); }
  void on_park(const Park& request) { result_upload_.park_for_snapshot(request.files); }
  void on_checkpoint_saved(const CheckpointSaved& saved) { executor_.on_checkpoint_saved(saved); }
  void on_suspect(const Suspect& question, const Address& from) { failure_detector_.on_suspect(question, from); }
  void on_suspect_answer(const SuspectAnswer& answer) { failure_detector_.on_suspect_answer(answer); }
  void on_lacking(const Lacking& lacking) { result_upload_.on_lacking(lacking); }
  void on_peer_closed(const Address& address) { failure_detector_.on_closed(address); }
  void on_run_ended(const RunEnded& ended);
  void on_transferred(const Transferred& transferred);
  void on_progress(const TransferProgress& progress);
  void on_contexts_checked(const ContextsChecked& checked);
  void on_paths_checked(const PathsChecked& checked);
  void on_plan_found(const PlanFound& found);
  void on_files_lost(std::span<const Digest> digests);
  void take_spare_cores() { core_lease_.grow(); }
  void cede_cores(std::uint32_t cores) { core_lease_.cede(cores); }
  /// The cores of the runs that could save their state and stop, for a task that has waited so long.
  std::uint32_t cores_to_preempt(Duration waited) const { return executor_.cores_to_preempt(waited); }
  /// Returns the cores of the runs that it has told to.
  std::uint32_t preempt(std::uint32_t cores, Duration waited) { return executor_.preempt(cores, waited); }
  /// False if nothing is left for it to do.
  bool on_beat();
  /// False once its agent withdraws, and it owes nothing more.
  bool advance(bool board_answers);
  std::optional<TimePoint> next_wake() const;

  const Address& board() const { return peers_.board(); }
  bool is_check_in_due() const { return unanswered_pings_ > 0 || gossip_.is_check_in_due(); }
  std::uint32_t beats_per_round() const { return replica_.beats_per_round(); }
  bool has_read_the_board() const { return gossip_.board_has(0); }
  bool board_has_all() const { return gossip_.board_has(replica_.journals.count(replica_.me)); }
  bool is_founded() const { return replica_.view.founder() != SeatId{}; }
  bool is_running() const { return executor_.is_running(); }
  bool is_complete() { return result_upload_.is_complete(); }
  const Wanted* wanted() const { return replica_.view.wanted(); }
  bool is_being_preempted() const { return executor_.is_being_preempted(); }
  /// All that its task has left is running. The runs of lost members stay open, so their number alone may mislead.
  bool is_ending() const {
    return !has_work_lined_up() && replica_.view.lineage().needed_count() <= replica_.view.claims().open_runs().size();
  }
  /// All that it owns is running.
  bool is_through() const { return replica_.view.workload(replica_.me).owned <= executor_.runs(); }
  /// Zero if no time is known.
  Duration longest_subtask() const;
  Duration work_done() const { return executor_.work_done(); }
  bool has_work_lined_up() const { return !ready_queue_.items().empty(); }
  Duration work_lined_up() const { return ready_queue_.time(); }

 private:
  bool change_board();
  void follow_snapshot();
  void restore_displaced();
  void react_to_roster();
  void react_to_subtasks();
  void stop_work();

  Node& node_;
  Replica replica_;
  const Reservations reservations_;
  Peers peers_;
  Forming forming_{replica_, peers_, node_.pool, node_.config.resources};
  Gossip gossip_{replica_, peers_, forming_};
  FailureDetector failure_detector_{replica_, gossip_, peers_, forming_, node_.effects};
  RollCall roll_call_{replica_, gossip_, peers_};
  CoreLease core_lease_{replica_, node_, reservations_};

  Remakes remakes_{replica_, peers_, node_.link};
  Fetcher fetcher_{replica_, remakes_, peers_, node_};
  CheckpointCopies checkpoints_{replica_, peers_, node_};
  CacheLookup cache_lookup_{replica_};
  ContextCheck context_check_{replica_, node_.effects, node_.pool, node_.config.resources};
  PathCheck path_check_{replica_, node_.effects};
  ResultUpload result_upload_{replica_, peers_, node_.effects, node_.link, node_.boards, node_.config.part_bytes};
  Leaving leaving_{replica_, gossip_, result_upload_, node_.stored};

  Retries retries_{replica_, node_.pool, reservations_};
  ReadyQueue ready_queue_{replica_, cache_lookup_, context_check_, path_check_, retries_, reservations_};
  Executor executor_{replica_, ready_queue_, fetcher_, checkpoints_, retries_, reservations_, node_};
  HandOver hand_over_{replica_, ready_queue_, executor_,   retries_,     reservations_,
                      peers_,   forming_,     node_.cores, node_.stored, node_.random};

  Reshuffle reshuffle_{replica_, node_.effects, forming_, node_.pool, reservations_};
  PlanSearch plan_search_{replica_,   node_.effects, node_.random,
                          node_.pool, reservations_, node_.config.search_steps_max};
  Snapshots snapshots_{replica_, peers_, result_upload_};
  Steward steward_{replica_, roll_call_, reshuffle_, snapshots_, context_check_, node_.pool, reservations_};

  std::uint32_t unanswered_pings_ = 0;  // To the present board, which may answer our agent and yet not know the task.
  std::uint64_t seen_roster_ = 0;
  std::uint64_t seen_exclusions_ = 0;
  std::size_t seen_failures_ = 0;
  Offer seen_offer_{{.cores = 0}};
  Edition seen_wanted_;
  std::uint64_t seen_snapshots_ = 0;
};

}  // namespace artel
