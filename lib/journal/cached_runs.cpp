#include "lib/journal/cached_runs.hpp"

#include <algorithm>
#include <array>

namespace artel {
namespace {

constexpr std::size_t inputs_marked_max = 64;
/// Enough to go back and forth between a few versions of an input or a program.
constexpr std::ptrdiff_t cached_runs_per_subtask_max = 8;

std::uint16_t mark_of(const Lineage& lineage, FileId input) {
  return static_cast<std::uint16_t>(lineage.share_of(input).low);
}

std::array<Hash128, 3> conditions_of(const CachedRun& run) {
  return {run.read, run.context.outside, run.context.after_or_zero()};
}

}  // namespace

CacheKey cache_key_of(const Graph& graph, const Lineage& lineage, SubtaskId subtask) {
  CacheKey cache_key = cache_key_of(graph.task(), subtask);
  if (const std::vector<FileId> inputs = graph.all_inputs(subtask); inputs.size() <= inputs_marked_max) {
    for (const FileId input : inputs) cache_key.marks.push_back(mark_of(lineage, input));
  }
  if (const Hash128 after = lineage.after_key(subtask); after != Hash128{}) cache_key.context.after = after;
  return cache_key;
}

std::span<const CachedRun> cached_runs_of(const Task& task, SubtaskId subtask) {
  if (!is_reusable(task, subtask)) return {};
  return std::ranges::equal_range(task.precedents, cache_key_of(task, subtask).subtask, {}, &CachedRun::signature);
}

ContextQuery context_query(const Graph& graph, const Lineage& lineage, std::span<const SubtaskId> commands,
                           const Table<RuleId, bool>& rules) {
  const Task& task = graph.task();
  ContextQuery query{{.env = task.env, .shell = task.shell, .rules = task.rules}};
  for (const SubtaskId subtask : commands) {
    if (!graph.is_command(subtask)) continue;
    query.task.subtasks.add({.rule = graph[subtask].rule,
                             .values = graph[subtask].values,
                             .absolute_inputs = graph[subtask].absolute_inputs});
    std::vector<Context>& contexts = query.contexts.emplace_back();
    for (const SignedReceipt receipt : lineage.receipts(subtask)) {
      const RuleId rule = graph[subtask].rule;
      if (receipt.is_cached_run() && rules[rule] && !lineage.is_confirmed(rule, *receipt.receipt))
        contexts.push_back(receipt->cache_key->context);
    }
  }
  return query;
}

std::vector<Hash128> confirm_contexts(const ContextQuery& query, const OutsideView& see) {
  std::set<Hash128> confirmed;
  for (const SubtaskId subtask : query.contexts.ids()) {
    for (const Context& context : query.contexts[subtask]) {
      const Hash128 key = context_key(query.task.subtasks[subtask].rule, context);
      if (!confirmed.contains(key) && see(subtask, context) == context.outside) confirmed.insert(key);
    }
  }
  return {confirmed.begin(), confirmed.end()};
}

CachedRun cached_run_of(const Receipt& receipt) {
  return {.signature = receipt.cache_key->subtask,
          .read = receipt.read,
          .wrote = receipt.wrote,
          .pieces = receipt.pieces,
          .duration = receipt.duration,
          .marks = receipt.cache_key->marks,
          .context = receipt.cache_key->context};
}

std::vector<CachedRun> select_cached_runs(const Task& task, std::vector<CachedRun> found) {
  // A run from a task in format 1 has no context to check.
  std::erase_if(found, [](const CachedRun& cached_run) { return cached_run.signature.high == 0; });
  // Which subtasks a graph will grow cannot be known yet.
  if (!found.empty() && !task.grows()) {
    std::vector<Hash128> signatures;
    for (const SubtaskId subtask : task.subtasks.ids()) {
      if (is_reusable(task, subtask)) signatures.push_back(cache_key_of(task, subtask).subtask);
    }
    std::ranges::sort(signatures);
    std::erase_if(found, [&](const CachedRun& run) { return !std::ranges::binary_search(signatures, run.signature); });
  }
  std::ranges::stable_sort(found, {}, &CachedRun::signature);

  std::vector<CachedRun> chosen;
  for (CachedRun& cached_run : found) {
    const auto newer = std::ranges::equal_range(chosen, cached_run.signature, {}, &CachedRun::signature);
    const bool is_superseded = std::ranges::count(newer, conditions_of(cached_run), conditions_of) > 0;
    if (!is_superseded && std::ssize(newer) < cached_runs_per_subtask_max) chosen.push_back(std::move(cached_run));
  }
  return chosen;
}

std::vector<FileId> changed_inputs(const Lineage& lineage, SubtaskId subtask, std::span<const CachedRun> cached_runs) {
  std::optional<std::vector<FileId>> fewest;
  for (const CachedRun& cached_run : cached_runs) {
    if (cached_run.marks.empty()) continue;
    std::vector<FileId> changed = lineage.inputs_of(subtask);
    std::erase_if(changed,
                  [&](FileId input) { return std::ranges::count(cached_run.marks, mark_of(lineage, input)) > 0; });
    if (!fewest || changed.size() < fewest->size()) fewest = std::move(changed);
  }
  return fewest.value_or(std::vector<FileId>());
}

}  // namespace artel
