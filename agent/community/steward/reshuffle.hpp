#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/community/membership/forming.hpp"
#include "agent/community/replica.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/effect_queue.hpp"
#include "agent/node/pool_news.hpp"

namespace artel {

/// The steward's part: a new plan whenever the last one counted on something that is no longer so.
class Reshuffle {
 public:
  Reshuffle(Replica& replica, EffectQueue& effects, const Forming& forming, const PoolNews& pool,
            const Reservations& reservations)
      : replica_(replica), effects_(effects), forming_(forming), pool_(pool), reservations_(reservations) {}

  /// Plans at once around these orphans and seizes them; with none, plans if that has become due.
  void advance(std::span<const SubtaskId> orphans);
  void check_deadline();
  /// A plan keeps very short subtasks on few members, which is wrong if they prove to be long.
  void check_estimates();
  void plan_for_new_subtasks();
  std::optional<TimePoint> next_wake() const { return due_; }
  /// Puts off whatever is due until the next `advance`.
  void stand_down();

 private:
  struct Changes {
    std::string reason;
    bool loss = false;
    bool fault = false;  // A loss too, or a member that fails or has slowed.
  };

  Changes changes_since_plan();
  std::string why_orphaned(SubtaskId orphan) const;
  bool plan_is_running_out() const;
  void plan(Changes changes, bool even_if_nothing_moves, std::span<const SubtaskId> orphans);
  void seize(std::span<const SubtaskId> orphans);

  Replica& replica_;
  EffectQueue& effects_;
  const Forming& forming_;
  const PoolNews& pool_;
  const Reservations& reservations_;
  std::map<SeatId, Offer> basis_;  // The workers as they were when a plan was last written or found needless.
  std::set<SeatId> excluded_;      // Likewise.
  std::uint64_t lacked_revision_ = 0;
  std::optional<Edition> basis_edition_;
  std::uint64_t considered_roster_ = 0;
  std::optional<TimePoint> due_;
  TimePoint due_at_the_latest_;
  std::uint64_t underestimates_ = 0;  // That the last plan knew of.
  bool past_deadline_ = false;
};

}  // namespace artel
