#include "agent/community/steward/steward.hpp"

#include "agent/community/steward/recruiting.hpp"
#include "agent/community/steward/run_limits.hpp"
#include "agent/community/steward/stragglers.hpp"
#include "agent/community/tuning.hpp"

namespace artel {

/// The posting could only guess at our speed, and the first plan need wait only until the notice is filled.
void Steward::on_founding() {
  is_notice_due_ = replica_.view.task().deadline || pool_.size > few_members_max ||
                   replica_.view.graph().size() <= subtasks_surveyed_at_once;
}

void Steward::advance() {
  const std::vector<SubtaskId> orphans = roll_call_.advance();
  if (!replica_.is_steward() || roll_call_.is_open()) {
    survey_due_.reset();
    return reshuffle_.stand_down();
  }
  if (snapshots_.restart_if_lost(orphans)) return;
  reshuffle_.advance(orphans);
  issue_permits(replica_);
  if (orphans.empty()) survey_new_subtasks();
  if (std::exchange(is_notice_due_, false) || !orphans.empty()) update_notice({});
  snapshots_.advance();
}

/// Their owner starts on them meanwhile, and the idle ask it for some.
void Steward::survey_new_subtasks() {
  const Graph& graph = replica_.view.graph();
  const TimePoint now = replica_.clock.now;
  if (graph.revision() == surveyed_revision_) return;
  if (!survey_due_) survey_due_ = std::max(now + 1ms, next_survey_);
  // An open task that had nothing to do holds no cores, and gets none without a notice.
  const Wanted* wanted = replica_.view.wanted();
  if (replica_.view.task().is_open() && wanted != nullptr && wanted->demand.cores == 0 &&
      replica_.view.lineage().needed_count() > 0)
    survey_due_ = now;
  if (now < *survey_due_) return;
  survey_due_.reset();
  surveyed_revision_ = graph.revision();
  next_survey_ = now + (survey_pause_per_subtask * graph.size());
  if (!replica_.view.task().is_open() || replica_.view.roster().live().size() > 1) reshuffle_.plan_for_new_subtasks();
  is_notice_due_ = true;
}

void Steward::on_beat() {
  snapshots_.on_beat();
  const View& view = replica_.view;
  const std::size_t interval = 1 + (view.graph().size() / subtasks_surveyed_per_beat);
  if (!replica_.is_steward() || replica_.clock.beat % interval != 0) return;
  const std::vector<SubtaskId> stragglers = find_stragglers(view, replica_.time());
  update_notice(stragglers);
  back_up(replica_, stragglers);
  if (!view.orphans().empty()) return;
  reshuffle_.check_estimates();
  if (view.loops().open() == nullptr) reshuffle_.check_deadline();
}

void Steward::update_notice(std::span<const SubtaskId> stragglers) {
  update_wanted_notice(replica_, pool_, reservations_, stragglers, context_check_.called());
}

}  // namespace artel
