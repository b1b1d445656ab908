#include "agent/community/steward/steward.hpp"

#include "agent/community/steward/recruiting.hpp"
#include "agent/community/steward/stragglers.hpp"
#include "agent/community/tuning.hpp"

namespace artel {

/// The posting could only guess at our speed, and the first plan need wait only until the notice is filled.
void Steward::on_founding() {
  is_notice_due_ = replica_.view.task().deadline || pool_.size > Roster::crowd ||
                   replica_.view.graph().size() <= subtasks_surveyed_at_once;
}

void Steward::advance() {
  const std::vector<SubtaskId> orphans = roll_call_.advance();
  if (!replica_.is_steward() || roll_call_.is_open()) return reshuffle_.stand_down();
  reshuffle_.advance(orphans);
  if (std::exchange(is_notice_due_, false) || !orphans.empty()) update_notice({});
}

void Steward::on_beat() {
  const View& view = replica_.view;
  const std::size_t interval = 1 + (view.graph().size() / subtasks_surveyed_per_beat);
  if (!replica_.is_steward() || replica_.clock.beat % interval != 0) return;
  const std::vector<SubtaskId> stragglers = find_stragglers(view, replica_.time());
  update_notice(stragglers);
  back_up(replica_, stragglers);
  if (view.orphans().empty()) reshuffle_.check_deadline();
}

void Steward::update_notice(std::span<const SubtaskId> stragglers) {
  update_wanted_notice(replica_, pool_, reservations_, stragglers, context_check_.called());
}

}  // namespace artel
