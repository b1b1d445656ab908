#pragma once

#include <optional>

#include "agent/community/replica.hpp"
#include "agent/community/steward/plan_builder.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/effect_queue.hpp"
#include "agent/node/pool_news.hpp"
#include "lib/base/random.hpp"

namespace artel {

/// The slow part of a SearchPlan, for a host to run off its loop. It depends on nothing but the request.
PlanFound search_plan(const SearchPlan& request);

/// Looks for a better plan than the quick one, which is already being followed. The first few members each search from
/// a seed of their own, off the loop, and one that finds a clearly better plan writes it as the next.
class PlanSearch {
 public:
  PlanSearch(Replica& replica, EffectQueue& effects, Random& random, const PoolNews& pool,
             const Reservations& reservations, std::uint64_t steps_max)
      : replica_(replica),
        effects_(effects),
        random_(random),
        pool_(pool),
        reservations_(reservations),
        steps_max_(steps_max) {}

  void advance();
  void on_beat();
  void on_found(const PlanFound& found);
  std::optional<TimePoint> next_wake() const { return due_; }

 private:
  /// A search, from its start until its answer has been judged.
  struct PendingSearch {
    std::vector<SeatId> workers;
    planning::Remainder remainder;  // But for its problem, which the search has.
    Round settled{};                // A snapshot gives its ids to others.
    std::optional<planning::Plan> found;
  };

  /// Our place among those who search. None if we do not, or the task is not of a size to gain by it.
  std::optional<std::size_t> place() const;
  void search();
  void judge(const PendingSearch& pending);

  Replica& replica_;
  EffectQueue& effects_;
  Random& random_;
  const PoolNews& pool_;
  const Reservations& reservations_;
  std::uint64_t steps_max_;
  Edition seen_edition_;
  std::optional<TimePoint> due_;
  bool awaits_times_ = false;
  bool searching_ = false;
  std::optional<PendingSearch> pending_;
  Duration spent_{};
};

}  // namespace artel
