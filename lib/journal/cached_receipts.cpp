#include "lib/journal/cached_receipts.hpp"

#include <algorithm>

#include "lib/graph/mentions.hpp"
#include "lib/journal/cached_runs.hpp"

namespace artel {
namespace {

std::string_view last_part_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

CachedReceipts::CachedReceipts(const Graph& graph, Lineage& lineage) : graph_(graph), lineage_(lineage) {
  if (graph.task().precedents.empty()) return;
  for (const SubtaskId subtask : graph.subtasks()) {
    // Of two that both serve, the one that was added first stands, and that is the newer.
    for (const CachedRun& cached_run : cached_runs_of(graph.task(), subtask)) {
      if (cached_run.wrote.size() != graph.declared_outputs(subtask).size()) continue;
      cached_.push_back({subtask,
                         {.subtask = graph.key(subtask),
                          .read = cached_run.read,
                          .wrote = cached_run.wrote,
                          .duration = cached_run.duration,
                          .pieces = cached_run.pieces,
                          .cache_key = CacheKey{.subtask = cached_run.signature, .context = cached_run.context}}});
      lineage.add(subtask, {&cached_.back().receipt});
    }
  }
}

void CachedReceipts::on_success(SubtaskId writer, const Receipt& receipt) {
  if (cached_.empty() || !receipt.cache_key || !receipt.cache_key->context.written) return;
  for (const WrittenFile& file : *receipt.cache_key->context.written) {
    if (!file.is_changed) continue;
    if (!readers_) readers_ = index_readers();
    outdate_readers(last_part_of(file.name), writer);
    if (file.content != Hash128{}) outdate_readers("*", writer);
  }
}

void CachedReceipts::outdate_readers(std::string_view name, SubtaskId writer) {
  const auto found = readers_->find(name);
  if (found == readers_->end()) return;
  for (auto& readers = found->second; !readers.empty() && readers.back()->subtask > writer; readers.pop_back())
    lineage_.outdate(readers.back()->subtask, readers.back()->receipt);
}

CachedReceipts::Readers CachedReceipts::index_readers() const {
  const Task& task = graph_.task();
  Readers readers;
  for (const Cached& cached : cached_) {
    const auto& written = cached.receipt.cache_key->context.written;
    const std::vector<Variable> variables = variables_of(task, cached.subtask);
    for (const auto& [name, use] :
         mentions_in(task.rule_of(cached.subtask).run, task.shell, variables, {{"HOME", "/home"}})) {
      const std::string_view last = last_part_of(name);
      const auto is_it = [last](const WrittenFile& file) { return last_part_of(file.name) == last; };
      if (!name.starts_with('/') || use != Use::unknown || (written && std::ranges::any_of(*written, is_it))) continue;
      readers[last.find_first_of("*?") == std::string_view::npos ? std::string(last) : "*"].push_back(&cached);
    }
  }
  return readers;
}

}  // namespace artel
