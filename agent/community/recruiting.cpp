#include "agent/community/recruiting.hpp"

#include <algorithm>

#include "agent/community/second_copies.hpp"

namespace artel {
namespace {

/// A subtask comes once for each core that it could use. What waits behind one that no member fits does not count:
/// a task that is stuck must not sit on cores.
std::vector<SubtaskId> subtasks_within_reach(const View& view, std::span<const SubtaskId> stragglers) {
  Table<RuleId, bool> fits;
  for (const Rule& rule : view.task().rules) {
    fits.push_back(std::ranges::any_of(view.roster().live(), [&rule](const Member* member) {
      return satisfies(member->offer.resources, rule.needs);
    }));
  }

  std::vector<SubtaskId> subtasks;
  Table<SubtaskId, bool> stuck(view.graph().size());
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.lineage().is_needed(subtask)) continue;
    bool behind_stuck = false;
    view.graph().for_each_parent(subtask, [&](SubtaskId parent) { behind_stuck = behind_stuck || stuck[parent]; });
    stuck[subtask] = behind_stuck || !fits[view.graph()[subtask].rule];
    if (behind_stuck) continue;
    const bool awaits_run =
        view.claims()[subtask].use != ClaimUse::running || std::ranges::binary_search(stragglers, subtask);
    const std::size_t runs = view.runs_on(Liveness::alive, subtask).size() + (awaits_run ? 1 : 0);
    subtasks.insert(subtasks.end(), std::max<std::size_t>(runs, 1), subtask);
  }
  return subtasks;
}

bool has_files_at_risk(const View& view) {
  for (const FileId file : view.task().files.ids()) {
    if (deserves_second_copy(view, file)) return true;
  }
  return false;
}

}  // namespace

void update_wanted_notice(Replica& replica, std::span<const SubtaskId> stragglers) {
  const View& view = replica.view;
  const Wanted* last = view.wanted();
  Demand demand = demand_of(view.graph(), subtasks_within_reach(view, stragglers));
  // Once asked for, a spare stays, or it would come and go with every link of a chain.
  demand.spare = (last != nullptr && last->demand.spare) || has_files_at_risk(view);
  if (last != nullptr && last->demand == demand) return;
  replica.write(Wanted{last == nullptr ? 1 : last->epoch + 1, std::move(demand)});
  replica.rush_to(board_seat);
}

}  // namespace artel
