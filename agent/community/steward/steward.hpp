#pragma once

#include "agent/community/files/context_check.hpp"
#include "agent/community/membership/roll_call.hpp"
#include "agent/community/steward/reshuffle.hpp"
#include "agent/community/steward/snapshots.hpp"

namespace artel {

/// What a seat does while it is the senior live member: it seizes orphans, plans, keeps the wanted notice, and starts
/// backups. Every seat has one, since any may be next.
class Steward {
 public:
  Steward(Replica& replica, RollCall& roll_call, Reshuffle& reshuffle, Snapshots& snapshots,
          const ContextCheck& context_check, const PoolNews& pool, const Reservations& reservations)
      : replica_(replica),
        roll_call_(roll_call),
        reshuffle_(reshuffle),
        snapshots_(snapshots),
        context_check_(context_check),
        pool_(pool),
        reservations_(reservations) {}

  void on_founding();
  /// What the task could use has changed too much to wait for the next survey.
  void make_notice_due() { is_notice_due_ = true; }
  void advance();
  /// Surveys the whole graph, if that is due.
  void on_beat();
  std::optional<TimePoint> next_wake() const { return survey_due_; }

 private:
  void survey_new_subtasks();
  void update_notice(std::span<const SubtaskId> stragglers);

  Replica& replica_;
  RollCall& roll_call_;
  Reshuffle& reshuffle_;
  Snapshots& snapshots_;
  const ContextCheck& context_check_;
  const PoolNews& pool_;
  const Reservations& reservations_;
  bool is_notice_due_ = false;
  std::uint64_t surveyed_revision_ = replica_.view.graph().revision();
  std::optional<TimePoint> survey_due_;
  TimePoint next_survey_ = TimePoint::min();
};

}  // namespace artel
