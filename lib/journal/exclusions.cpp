#include "lib/journal/exclusions.hpp"

#include <algorithm>

#include "lib/journal/tuning.hpp"

namespace artel {

bool Exclusions::fits(SeatId seat, SubtaskId subtask) const {
  const std::vector<FailedRun> runs = records_.failed_runs(subtask);
  if (!could_try(roster_[seat], subtask, runs)) return false;
  if (runs.empty() && !records_.has_open_failures()) return true;
  const Handicap own = handicap(roster_[seat], subtask, runs);
  return own == Handicap{} || std::ranges::none_of(roster_.live(), [&](const Member* other) {
           return could_try(*other, subtask, runs) && handicap(*other, subtask, runs) < own;
         });
}

bool Exclusions::could_try(const Member& member, SubtaskId subtask, std::span<const FailedRun> runs) const {
  return member.is_live() && satisfies(member.offer.resources, grown_.of(graph_, subtask)) &&
         !declines(member, subtask) && !is_barred(member, runs);
}

bool Exclusions::is_barred(const Member& member, std::span<const FailedRun> runs) const {
  std::size_t mishaps = 0;
  for (const FailedRun& run : runs) {
    if (run.read || roster_[run.seat].node != member.node) continue;
    if (run.is_for_a_lack() || ++mishaps == mishaps_per_node_max) return true;
  }
  return false;
}

bool Exclusions::is_of_no_use(const Member& member, SubtaskId subtask, std::span<const FailedRun> runs) const {
  const TrackRecord record = records_.of(member.seat, records_.family_of(subtask));
  return declines(member, subtask) || failures_on(member, runs) > 0 || record.is_excluded() ||
         (record.is_faulty() && !runs.empty());
}

std::size_t Exclusions::failures_on(const Member& member, std::span<const FailedRun> runs) const {
  return static_cast<std::size_t>(
      std::ranges::count(runs, member.node, [this](const FailedRun& run) { return roster_[run.seat].node; }));
}

Exclusions::Handicap Exclusions::handicap(const Member& member, SubtaskId subtask,
                                          std::span<const FailedRun> runs) const {
  // Records may differ with the order in which news came, and two members would then pass it to and fro for ever.
  if (claims_[subtask].claim.hops >= hops_by_record_max) return {false, failures_on(member, runs), false, false};
  const TrackRecord record = records_.of(member.seat, records_.family_of(subtask));
  const bool is_in_doubt = !runs.empty() && runs.back().failure->in_doubt;
  return {record.is_faulty() && (record.is_excluded() || !runs.empty()), failures_on(member, runs),
          record.is_excluded(), is_in_doubt && !record.has_succeeded};
}

bool Exclusions::declines(const Member& member, SubtaskId subtask) const {
  return std::ranges::binary_search(member.offer.declined, graph_[subtask].rule) ||
         lacked_.lacked_by(member.seat, graph_[subtask]) != nullptr;
}

}  // namespace artel
