#include "agent/community/commission.hpp"

#include "agent/community/replica.hpp"
#include "lib/market/terms.hpp"

namespace artel {

std::shared_ptr<const Graph> as_commissioned(std::shared_ptr<const Graph> graph, const Admission& admission) {
  if (!admission.commission || admission.commission->rented.empty()) return graph;
  Task task = graph->task();
  for (Rule& rule : task.rules) market::waive(admission.commission->rented, rule.needs);
  return std::make_shared<const Graph>(std::move(task));
}

Reservations::Reservations(const Admission& admission) {
  if (!admission.commission) return;
  for (const market::Slot& slot : admission.commission->others_slots) slots_[slot.subtask] = slot;
}

bool Reservations::hold_back(SubtaskId subtask, const Replica& replica) const {
  const auto found = slots_.find(subtask);
  if (found == slots_.end()) return false;
  const market::Slot& slot = found->second;
  const Duration work = replica.view.task().rule_of(subtask).estimate.value_or(0s);
  const Duration loss = replica.self().offer.time_for(work) - (slot.end - slot.start);
  // Any earlier, we would end it first. Any later, we would have waited longer than the other machine can save.
  return std::chrono::abs(replica.time() - slot.start) < loss;
}

}  // namespace artel
