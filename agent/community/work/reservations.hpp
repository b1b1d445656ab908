#pragma once

#include <map>
#include <memory>

#include "agent/community/replica.hpp"
#include "lib/graph/graph.hpp"
#include "lib/plan/list_planner.hpp"
#include "lib/wire/messages.hpp"

namespace artel {

/// Without the tags that the cluster rents for the task.
std::shared_ptr<const Graph> without_rented_tags(std::shared_ptr<const Graph> graph, const Admission& admission);

/// All that a seat knows of the market. It keeps a member of a sold task to the quote, on which the tasks queued behind
/// it rest too. Its machines come one by one, and the first would otherwise take the longest subtask. With no award, it
/// changes nothing.
class Reservations {
 public:
  Reservations(const Replica& replica, const Admission& admission);

  /// It went to the market, so its cluster is all the pool that it has, and its quote is its plan.
  bool is_sold() const { return replica_.view.task().budget.has_value(); }
  bool is_anothers(SubtaskId subtask) const;
  /// It is for a faster machine, which is due shortly.
  bool holds_back(SubtaskId subtask) const;
  /// It is for another than this agent, and not yet overdue.
  bool keeps_from(const std::string& agent, SubtaskId subtask) const;
  /// Has a plan give a member what was quoted for it, unless that is overdue.
  void pin(std::span<const Lane> lanes, Situation& situation) const;
  /// All that was quoted for us has begun.
  bool is_our_part_begun() const;

 private:
  const Replica& replica_;
  std::map<SubtaskId, market::Contract::Reservation> reservations_;
};

}  // namespace artel
