#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/community/files/checkpoint_copies.hpp"
#include "agent/community/files/fetcher.hpp"
#include "agent/community/work/ready_queue.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/community/work/speed_sampler.hpp"
#include "agent/community/work/start_order.hpp"
#include "agent/community/work/warm_rules.hpp"
#include "agent/node/node.hpp"
#include "lib/journal/deaths.hpp"

namespace artel {

/// Starts this seat's subtasks, stops those that no longer count, and writes down how each ended.
class Executor {
 public:
  Executor(Replica& replica, ReadyQueue& ready_queue, Fetcher& fetcher, CheckpointCopies& checkpoints,
           const Retries& retries, const Reservations& reservations, Node& node)
      : replica_(replica),
        ready_queue_(ready_queue),
        fetcher_(fetcher),
        checkpoints_(checkpoints),
        retries_(retries),
        reservations_(reservations),
        node_(node) {}

  void reconsider(SubtaskId subtask);
  /// Starts what has its inputs and a free core, and asks for the inputs of what comes next.
  void advance();
  void on_run_ended(const RunEnded& ended);
  void on_checkpoint_saved(const CheckpointSaved& saved);

  /// Ends the runs of rounds that are settled, of which nothing more need be said.
  void drop_settled_runs();

  // As in Seat.
  std::uint32_t cores_to_preempt(Duration waited) const;
  std::uint32_t preempt(std::uint32_t cores, Duration waited);
  bool is_being_preempted() const;

  void on_beat();
  void stop();

  bool is_running() const { return !runs_.empty(); }
  std::size_t runs() const { return runs_.size(); }
  std::uint32_t free_cores() const;
  /// It has just turned out to be slow, and starts nothing until the plan knows of that.
  bool is_paused() const;
  Duration longest_run_so_far() const;
  /// Of all runs, however they ended, on one core of speed 1.
  Duration work_done() const;
  const StartOrder& start_order() const { return start_order_; }

 private:
  struct Run {
    RunId id{};
    Claim claim;
    Hash128 read;
    CacheKey cache_key;
    TimePoint since;
    bool alone = false;
    Round stamp{};
    Duration resumed{};  // The time in the checkpoint that it went on from.
    bool is_cold = false;
    bool was_paused = false;
    bool is_moving = false;     // It has been told to save what it can and stop, so that it may go on elsewhere.
    bool is_preempted = false;  // That is for another task's sake.
    std::optional<TimePoint> saved_at;
    std::uint32_t cores = 1;
    std::uint64_t memory = 0;
    std::optional<std::uint64_t> outdated_at;  // The beat since which other inputs have stood.
    std::optional<std::string> stopped_because;
  };
  /// One walk through the ready queue.
  struct Pass {
    bool is_open = true;  // Something may still start.
    bool is_over = false;
    std::size_t waiting = 0;
    std::size_t bulky = 0;
    std::size_t unsupplied = 0;
  };

  /// False if it must wait, with its inputs here.
  bool consider(const ReadyQueue::Urgency& urgency, ReadyQueue::Item& item, Pass& pass);
  void backfill_beyond(const ReadyQueue::Urgency& first_unseen, Pass& pass);
  bool may_preempt(SubtaskId subtask, const Run& run, Duration waited) const;
  Duration work_of(const Run& run) const;
  std::optional<FileId> missing_input(ReadyQueue::Item& item);
  void order_inputs(ReadyQueue::Item& item);
  std::optional<std::string> reason_to_give_up(SubtaskId subtask, std::optional<FileId> missing,
                                               Deadliness deadliness) const;
  void learn_from_losing(SubtaskId subtask, const Run& run);
  void follow_withdrawal();
  void give_up_what_would_be_late();
  void move(Run& run);
  bool is_outlasted_by(SubtaskId subtask) const;
  void start(SubtaskId subtask, bool alone, const std::optional<Checkpoint>& checkpoint);
  void record_success(SubtaskId subtask, const Run& run, const RunEnded& ended);
  void notify_readers(SubtaskId subtask, const RunEnded& ended);
  void record_failure(SubtaskId subtask, const Run& run, const RunEnded& ended);
  void renew_claim(SubtaskId subtask, const Run& run);
  void halt(Run& run, std::string reason);
  bool is_running(SubtaskId subtask) const { return runs_.contains(subtask); }

  Replica& replica_;
  ReadyQueue& ready_queue_;
  Fetcher& fetcher_;
  CheckpointCopies& checkpoints_;
  const Retries& retries_;
  const Reservations& reservations_;
  Node& node_;
  WarmRules warm_rules_{replica_, node_.effects};
  SpeedSampler speed_sampler_{replica_, node_};
  StartOrder start_order_{replica_, ready_queue_, node_.cores};
  std::map<SubtaskId, Run> runs_;
  std::set<SubtaskKey> preempted_unsaved_;  // They have saved nothing since, and would never end if that went on.
  Duration work_ended_{};
  std::size_t remains_kept_ = 0;
  std::optional<TimePoint> paused_at_;  // For the node's owner.
  double seen_speed_ = 0;
  Edition plan_at_slowing_;
  std::uint64_t paused_until_beat_ = 0;
};

}  // namespace artel
