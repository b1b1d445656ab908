#pragma once

#include <optional>
#include <unordered_set>

#include "agent/community/files/result_upload.hpp"
#include "agent/community/growth.hpp"
#include "agent/community/membership/core_lease.hpp"
#include "agent/community/membership/failure_detector.hpp"
#include "agent/community/membership/leaving.hpp"
#include "agent/community/membership/roll_call.hpp"
#include "agent/community/steward/plan_search.hpp"
#include "agent/community/steward/reshuffle.hpp"
#include "agent/community/work/hand_over.hpp"

namespace artel {

/// An agent's place in one community. Events only bring the replica up to date; `advance` then does whatever the
/// replica shows to be due, so no step depends on a particular message having arrived.
class Seat {
 public:
  enum class Phase : std::uint8_t {
    catching_up,  // Reading the board's journals.
    member,
    leaving,  // Waiting for the board to have our last entries.
    closed,
  };

  Seat(Node& node, Address board, const Admission& admission, TimePoint admitted, std::shared_ptr<const Graph> graph);

  void on_sync(Sync sync, const Address& from);
  void on_ask(const Ask& ask);
  void on_fetch_rate(const FetchRate& rate);
  void on_rate_disputed(const RateDisputed& dispute);
  void on_withhold(const Withhold& request);
  void on_suspect(const Suspect& question, const Address& from);
  void on_suspect_answer(const SuspectAnswer& suspect_answer);
  void on_lacking(const Lacking& lacking);
  void on_closed(const Address& address);
  void on_run_ended(const RunEnded& ended);
  void on_transferred(const Transferred& transferred);
  void on_progress(const TransferProgress& progress);
  void on_graph_grown(const GraphGrown& grown);
  void on_contexts_checked(const ContextsChecked& checked);
  void on_plan_found(const PlanFound& found);
  void on_files_lost(std::span<const Digest> digests);
  void on_cores_freed();
  void on_beat();

  void advance();
  std::optional<TimePoint> next_wake() const;

  void leave(std::string reason);
  /// Stops everything, and says nothing more to anybody.
  void close();

  Phase phase() const { return phase_; }
  bool is_running() const { return executor_.is_running(); }
  const Wanted* wanted() const { return replica_.view.wanted(); }
  Duration work_lined_up() const { return ready_queue_.time(); }
  /// Takes out of the set the files that this task still wants.
  void keep_wanted(std::unordered_set<Digest>& expendable) const;

 private:
  void join(bool founder);
  void call_the_board();
  /// Turns to the next board that answers. False if there is no other.
  bool change_board();
  void react_to_roster();
  void react_to_subtasks();
  void act_as_steward();
  void survey();
  void stop_work();

  Replica replica_;
  Gossip gossip_{replica_};
  FailureDetector failure_detector_{replica_, gossip_};
  RollCall roll_call_{replica_, gossip_};
  Reshuffle reshuffle_{replica_};
  PlanSearch plan_search_{replica_};
  Remakes remakes_{replica_};
  Fetcher fetcher_{replica_, remakes_};
  Growth growth_{replica_};
  CacheLookup cache_lookup_{replica_};
  Retries retries_{replica_};
  ReuseCheck reuse_check_{replica_};
  ReadyQueue ready_queue_{replica_, cache_lookup_, reuse_check_, retries_};
  Executor executor_{replica_, ready_queue_, fetcher_, retries_};
  HandOver hand_over_{replica_, ready_queue_, executor_, retries_};
  ResultUpload result_upload_{replica_};
  CoreLease core_lease_{replica_};
  Leaving leaving_{replica_, gossip_, result_upload_};

  Phase phase_ = Phase::catching_up;
  std::uint64_t board_silent_beats_ = 0;
  std::uint32_t unanswered_pings_ = 0;  // To the present board, which may answer our agent and yet not know the task.
  std::uint64_t seen_roster_ = 0;
  std::uint64_t seen_exclusions_ = 0;
  std::size_t seen_failures_ = 0;
  Offer seen_offer_{{.cores = 0}};
  bool notice_due_ = false;  // What the task could use has changed too much to wait for the next survey.
  const Wanted* seen_wanted_ = nullptr;
};

}  // namespace artel
