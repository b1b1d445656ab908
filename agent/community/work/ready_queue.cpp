#include "agent/community/work/ready_queue.hpp"

#include <limits>

#include "lib/journal/forecast.hpp"

namespace artel {

/// Ranking walks the whole graph, so a few subtasks that are new come last until there are more of them.
Duration ReadyQueue::rank_of(SubtaskId subtask) {
  const Graph& graph = replica_.view.graph();
  const Round settled = replica_.view.loops().settled().round;  // A snapshot gives old ids to new subtasks.
  if (std::exchange(ranked_at_, settled) != settled || graph.size() > ranks_.size() + (ranks_.size() / 8))
    ranks_ = upward_ranks(graph, remaining_work(replica_.view, replica_.time()));
  return ranks_.contains(subtask) ? ranks_[subtask] : 0s;
}

void ReadyQueue::reconsider(SubtaskId subtask) {
  if (const auto listed = listed_.extract(subtask)) items_.erase(listed.mapped());
  const View& view = replica_.view;
  if (!replica_.is_ours_to_start(subtask) || !view.lineage().is_ready(subtask)) return void(booked_.erase(subtask));
  if (!view.exclusions().fits(replica_.me, subtask) || cache_lookup_.holds_back(subtask) ||
      context_check_.holds_back(subtask) || retries_.holds_back(subtask))
    return;

  const Placement placement = view.placement(subtask);
  constexpr std::uint32_t last = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t position = placement.seat == SeatId{} ? last - 1 : placement.position + 1;
  if (reservations_.is_anothers(subtask)) position = last;
  // The verdict on a node may wait for this run.
  if (view.track_records().has_failed_runs(subtask)) position = 0;
  const Urgency urgency{position, -rank_of(subtask), subtask};
  items_[urgency] = {subtask};
  listed_[subtask] = urgency;
}

Duration ReadyQueue::time_for(SubtaskId subtask) const {
  const View& view = replica_.view;
  return replica_.self().offer.time_for(view.estimates().work(view.graph()[subtask].rule).value_or(0s));
}

void ReadyQueue::forget_progress() {
  for (auto& [urgency, item] : items_) item = {item.subtask};
}

}  // namespace artel
