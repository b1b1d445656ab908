#include "agent/community/agenda.hpp"

#include <limits>

#include "lib/journal/forecast.hpp"

namespace artel {

Agenda::Agenda(Replica& replica)
    : replica_(replica), ranks_(upward_ranks(replica.view.graph(), remaining_work(replica.view, 0s))) {}

void Agenda::reconsider(SubtaskId subtask) {
  if (const auto listed = listed_.extract(subtask)) items_.erase(listed.mapped());
  const View& view = replica_.view;
  if (!replica_.is_ours_to_start(subtask) || !view.lineage().is_ready(subtask)) return;
  if (!satisfies(replica_.self().offer.resources, view.graph().needs(subtask))) return;

  const Placement placement = view.placement(subtask);
  const std::uint32_t position =
      placement.seat == SeatId{} ? std::numeric_limits<std::uint32_t>::max() : placement.position;
  const Urgency urgency{position, -ranks_[subtask], subtask};
  items_[urgency] = {subtask};
  listed_[subtask] = urgency;
}

void Agenda::forget_progress() {
  for (auto& [urgency, item] : items_) item = {item.subtask};
}

}  // namespace artel
