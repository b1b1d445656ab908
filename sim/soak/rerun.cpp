#include "sim/soak/rerun.hpp"

#include <algorithm>

#include "lib/journal/cached_runs.hpp"

namespace artel::sim {

TaskId rerun(Cluster& cluster, TaskId earlier, const std::function<void(Workload&)>& edit) {
  Workload workload = cluster.ledger(earlier).workload;
  edit(workload);
  BoardMachine& board =
      *std::ranges::max_element(cluster.boards, {}, [&](const BoardMachine& one) { return one.has_ended(earlier); });
  const auto is_parked = [&board](const Digest& digest) { return board.disk.files.contains(digest); };
  std::vector<CachedRun> found;
  for (const Span& span : board.journals(earlier)) {
    for (const Entry& entry : span.entries) {
      const auto* receipt = std::get_if<Receipt>(&entry.fact);
      if (receipt == nullptr || !sets_a_cached_run(*receipt)) continue;
      note_parked(found.emplace_back(cached_run_of(*receipt)), is_parked);
    }
  }
  std::ranges::reverse(found);
  workload.task.precedents = select_cached_runs(workload.task, std::move(found));
  const TaskId task = cluster.user.submit(std::move(workload));
  cluster.world.ledgers.at(task).earlier = &cluster.ledger(earlier);
  return task;
}

}  // namespace artel::sim
