#include "agent/community/steward/run_limits.hpp"

#include <algorithm>

namespace artel {
namespace {

/// Null if no member fits it.
const Member* host_for(const View& view, SubtaskId subtask) {
  std::optional<std::pair<std::tuple<std::uint32_t, std::uint64_t, double>, const Member*>> best;
  for (const Member* member : view.roster().live()) {
    if (!view.exclusions().fits(member->seat, subtask)) continue;
    const Workload workload = view.workload(member->seat);
    const std::uint32_t turns = (workload.busy_cores + workload.backlog) / member->offer.resources.cores;
    std::uint64_t lacking = 0;
    for (const FileId input : view.graph()[subtask].inputs) {
      const Blob* content = view.lineage().content(input);
      if (content != nullptr && !view.holdings().holds(member->seat, content->digest)) lacking += content->size;
    }
    const std::tuple cost(turns, lacking, -member->offer.speed);
    if (!best || cost < best->first) best = {cost, member};
  }
  return best ? best->second : nullptr;
}

}  // namespace

void issue_permits(Replica& replica) {
  const View& view = replica.view;
  if (replica.is_called_off()) return;
  for (const auto& [rule, permits] : view.permits().by_rule) {
    while (!permits.waiting.empty() && permits.holding.size() < *view.task().rules[rule].at_most) {
      const SubtaskId subtask = *permits.waiting.begin();
      const Member* host = host_for(view, subtask);
      // One that has failed everywhere needs an owner all the same, who gives the verdict.
      if (host == nullptr && !view.track_records().has_failed_runs(subtask)) break;
      const Grant grant = view.permit(subtask, replica.me);
      replica.grant(host == nullptr ? replica.me : host->seat, Grounds::permit, {&grant, 1});
    }
  }
}

}  // namespace artel
