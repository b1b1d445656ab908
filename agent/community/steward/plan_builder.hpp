#pragma once

#include "agent/community/replica.hpp"
#include "agent/community/work/reservations.hpp"
#include "agent/node/effect_queue.hpp"
#include "lib/plan/list_planner.hpp"

namespace artel {

/// The next plan before anything is placed: an empty lane for each live member that has cores, and what a planner needs
/// to know, with those members as its workers. It reads the view, which must not change meanwhile.
struct PlanInput {
  Planned planned;
  Situation situation;
};
PlanInput plan_input_of(const View& view, Duration now);

/// Puts the subtasks into their lanes, and counts what that moves.
Planned fill_in(const View& view, Planned planned, const Table<WorkerId, std::vector<SubtaskId>>& lanes);

/// The quick plan for what the view says is left.
Planned build_plan(const Replica& replica, const Reservations& reservations, bool after_a_loss);

void publish(Replica& replica, EffectQueue& effects, Planned planned);

}  // namespace artel
