#include "agent/community/work/reservations.hpp"

#include "lib/market/terms.hpp"

namespace artel {

std::shared_ptr<const Graph> without_rented_tags(std::shared_ptr<const Graph> graph, const Admission& admission) {
  if (!admission.contract || admission.contract->rented.empty()) return graph;
  Task task = graph->task();
  for (Rule& rule : task.rules) market::waive(admission.contract->rented, rule.needs);
  return std::make_shared<const Graph>(std::move(task));
}

Reservations::Reservations(const Replica& replica, const Admission& admission) : replica_(replica) {
  if (!admission.contract) return;
  for (const auto& reservation : admission.contract->reservations) {
    const SubtaskId subtask = reservation.slot.subtask;
    if (replica.view.task().subtasks.contains(subtask)) reservations_[subtask] = reservation;
  }
}

bool Reservations::is_anothers(SubtaskId subtask) const {
  const auto found = reservations_.find(subtask);
  return found != reservations_.end() && found->second.agent != replica_.self().agent;
}

bool Reservations::holds_back(SubtaskId subtask) const {
  if (!is_anothers(subtask)) return false;
  const market::Slot& slot = reservations_.at(subtask).slot;
  const Duration work = replica_.view.task().rule_of(subtask).estimate.value_or(0s);
  const Duration loss = replica_.self().offer.time_for(work) - (slot.end - slot.start);
  // Any earlier, we would end it first. Any later, we would have waited longer than the other machine can save.
  return std::chrono::abs(replica_.time() - slot.start) < loss;
}

bool Reservations::keeps_from(const std::string& agent, SubtaskId subtask) const {
  const auto found = reservations_.find(subtask);
  if (found == reservations_.end() || found->second.agent == agent) return false;
  return replica_.time() < found->second.slot.start + replica_.clock.timing.heartbeat;
}

void Reservations::pin(std::span<const Lane> lanes, Situation& situation) const {
  if (reservations_.empty()) return;
  std::map<std::string_view, WorkerId> workers;
  for (const WorkerId worker : situation.workers.ids())
    workers[replica_.view.roster()[lanes[index_of(worker)].seat].agent] = worker;
  std::map<SubtaskId, WorkerId> pins;
  for (const auto& [subtask, reservation] : reservations_) {
    const auto worker = workers.find(reservation.agent);
    if (worker != workers.end() && replica_.time() < reservation.slot.end && situation.fits(worker->second, subtask))
      pins[subtask] = worker->second;
  }
  situation.fits = [pins, fits = situation.fits](WorkerId worker, SubtaskId subtask) {
    const auto pin = pins.find(subtask);
    return pin == pins.end() ? fits(worker, subtask) : pin->second == worker;
  };
}

bool Reservations::is_our_part_begun() const {
  const View& view = replica_.view;
  bool has_a_part = false;
  for (const auto& [subtask, reservation] : reservations_) {
    if (reservation.agent != replica_.self().agent) continue;
    if (view.lineage().is_needed(subtask) && view.claims()[subtask].use != ClaimUse::running) return false;
    has_a_part = true;
  }
  return has_a_part;
}

}  // namespace artel
