#pragma once

#include <functional>

#include "lib/journal/lineage.hpp"

namespace artel {

/// Of a run that is about to start, with the marks of what it reads and the runs that it is after.
CacheKey cache_key_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask);

/// The newest first. None for a subtask that is never reused.
std::span<const CachedRun> cached_runs_of(const Task& task, SubtaskId subtask);

/// The contexts of some commands' cached runs, copied so that another thread can check them.
struct ContextQuery {
  Task task;  // With the rules, and of each of those commands its rule and values alone.
  Table<SubtaskId, std::vector<Context>> contexts;
};
/// Only the contexts of these rules that are not yet confirmed.
ContextQuery context_query(const Graph& graph, const Lineage& lineage, std::span<const SubtaskId> commands,
                           const Table<RuleId, bool>& rules);

/// Gives what a query's subtask would see outside its folder now, leaving out the files that its cached run wrote.
using OutsideView = std::function<Hash128(SubtaskId, const Context&)>;

/// The keys of the contexts that still hold.
std::vector<Hash128> confirm_contexts(const ContextQuery& query, const OutsideView& see);

/// Whether a later task could reuse its run.
inline bool sets_a_cached_run(const Receipt& receipt) { return receipt.cache_key && !receipt.wrote.empty(); }

/// What later tasks need of a receipt that sets one.
CachedRun cached_run_of(const Receipt& receipt);

template <class IsParked>
void note_parked(CachedRun& cached_run, IsParked is_parked) {
  for (const Blob& output : cached_run.wrote) {
    if (is_parked(output.digest)) cached_run.parked.push_back(output.digest);
  }
}

/// Of a pool's cached runs, newest first, those that could serve the task, in the order that it keeps them.
std::vector<CachedRun> select_cached_runs(const Task& task, std::vector<CachedRun> found);

/// The inputs that differ from those of the most alike cached run. Empty if that cannot be told.
std::vector<FileId> changed_inputs(const Lineage& lineage, SubtaskId subtask, std::span<const CachedRun> cached_runs);

}  // namespace artel
