#include "agent/community/work/ready_queue.hpp"

#include <limits>

#include "lib/journal/forecast.hpp"
#include "lib/plan/ranks.hpp"

namespace artel {

/// Ranking walks the whole graph, so a few subtasks that are new come last until there are more of them.
Duration ReadyQueue::rank_of(SubtaskId subtask) {
  const Graph& graph = replica_.view.graph();
  const Round settled = replica_.view.loops().settled().round;  // A snapshot gives old ids to new subtasks.
  if (std::exchange(ranked_at_, settled) != settled || graph.size() > ranks_.size() + (ranks_.size() / 8))
    ranks_ = ranks_on(graph, remaining_work(replica_.view, replica_.time()), offers_of_members(replica_.view));
  return ranks_.contains(subtask) ? ranks_[subtask] : 0s;
}

void ReadyQueue::take_in_new_rules() {
  const Table<RuleId, Rule>& rules = replica_.view.task().rules;
  for (const RuleId id : rules.ids(std::exchange(rules_seen_, rules.size())))
    has_large_needs_ |= rules[id].needs_vary || rules[id].needs.cores > 1 || rules[id].needs.is_more_than_cores();
}

void ReadyQueue::reconsider(SubtaskId subtask) {
  take_in_new_rules();
  if (const auto listed = listed_.extract(subtask)) remove(listed.mapped());
  const View& view = replica_.view;
  if (!replica_.is_ours_to_start(subtask)) return void(booked_.erase(subtask));
  const auto list = [&] { return listed_[subtask] = {urgency_of(subtask), view.graph()[subtask].rule}; };
  if (!view.lineage().is_ready(subtask)) {
    booked_.erase(subtask);
    const Resources& needs = view.needs(subtask);
    if (has_mixed_needs_ && (needs.cores > 1 || needs.is_special())) upcoming_.insert(list().urgency);
    return;
  }
  if (!view.exclusions().fits(replica_.me, subtask) || cache_lookup_.holds_back(subtask) ||
      context_check_.holds_back(subtask) || path_check_.holds_back(subtask) || retries_.holds_back(subtask))
    return;
  const Listed listed = list();
  items_[listed.urgency] = {subtask};
  change_items_of(listed, true);
}

ReadyQueue::Urgency ReadyQueue::urgency_of(SubtaskId subtask) {
  const View& view = replica_.view;
  const Placement placement = view.placement(subtask);
  constexpr std::uint32_t last = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t position = placement.seat == SeatId{} ? last - 1 : placement.position + 1;
  if (reservations_.is_anothers(subtask)) position = last;
  // The verdict on a node may wait for this run, or a sibling for its permit.
  if (view.track_records().has_failed_runs(subtask) || view.task().rule_of(subtask).at_most) position = 0;
  return {position, -rank_of(subtask), subtask};
}

void ReadyQueue::remove(const Listed& listed) {
  if (items_.erase(listed.urgency) > 0) change_items_of(listed, false);
  upcoming_.erase(listed.urgency);
}

void ReadyQueue::change_items_of(const Listed& listed, bool is_in) {
  if (!has_mixed_needs_) return;
  std::set<Urgency>& items = by_rule_[listed.rule];
  if (!items.empty()) firsts_.erase(*items.begin());
  if (is_in) items.insert(listed.urgency);
  if (!is_in) items.erase(listed.urgency);
  if (!items.empty()) firsts_.insert(*items.begin());
}

Duration ReadyQueue::time_for(SubtaskId subtask) const {
  const View& view = replica_.view;
  return replica_.self().offer.time_for(view.estimates().work(subtask).value_or(0s));
}

void ReadyQueue::forget_progress() {
  for (auto& [urgency, item] : items_) item = {item.subtask};
}

}  // namespace artel
