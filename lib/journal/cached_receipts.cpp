#include "lib/journal/cached_receipts.hpp"

#include <algorithm>

#include "lib/graph/mentions.hpp"
#include "lib/journal/cached_runs.hpp"

namespace artel {
namespace {

std::string_view last_part_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

void CachedReceipts::add(SubtaskId command) {
  if (graph_.task().precedents.empty()) return;
  // Of two that both serve, the one that was added first stands, and that is the newer.
  for (const CachedRun& cached_run : cached_runs_of(graph_.task(), command)) {
    if (cached_run.wrote.size() != graph_.declared_outputs(command).size()) continue;
    cached_.push_back({command,
                       {.subtask = graph_.key(command),
                        .read = cached_run.read,
                        .wrote = cached_run.wrote,
                        .duration = cached_run.duration,
                        .pieces = cached_run.pieces,
                        .cache_key = CacheKey{.subtask = cached_run.signature, .context = cached_run.context}}});
    if (!changed_.empty()) index_reader(cached_.back());
    lineage_.add(command, {&cached_.back().receipt});
  }
}

void CachedReceipts::on_success(const Receipt& receipt) {
  if (graph_.task().precedents.empty() || !receipt.cache_key || !receipt.cache_key->context.written) return;
  const std::size_t first_later = graph_.task().grows() ? 0 : index_of(receipt.subtask) + 1;
  for (const WrittenFile& file : *receipt.cache_key->context.written) {
    if (!file.is_changed) continue;
    if (changed_.empty()) std::ranges::for_each(cached_, [this](const Cached& cached) { index_reader(cached); });
    outdate_readers(last_part_of(file.name), first_later);
    if (file.content != Hash128{}) outdate_readers("*", first_later);
  }
}

void CachedReceipts::outdate_readers(std::string_view name, std::size_t first) {
  changed_.emplace(name);
  const auto found = readers_.find(name);
  if (found == readers_.end()) return;
  for (auto& readers = found->second; !readers.empty() && index_of(readers.back()->subtask) >= first;
       readers.pop_back())
    lineage_.outdate(readers.back()->subtask, readers.back()->receipt);
}

void CachedReceipts::index_reader(const Cached& cached) {
  const Task& task = graph_.task();
  const Rule& rule = task.rule_of(cached.subtask);
  const auto& written = cached.receipt.cache_key->context.written;
  const std::vector<Variable> variables = variables_of(task, cached.subtask);
  for (const auto& [name, use] : mentions_in(rule.run, task.shell_of(rule), variables, {{"HOME", "/home"}})) {
    const std::string_view last = last_part_of(name);
    const auto is_it = [last](const WrittenFile& file) { return last_part_of(file.name) == last; };
    if (!name.starts_with('/') || use != Use::unknown || (written && std::ranges::any_of(*written, is_it))) continue;
    const std::string key(last.find_first_of("*?") == std::string_view::npos ? last : "*");
    changed_.contains(key) ? lineage_.outdate(cached.subtask, cached.receipt) : readers_[key].push_back(&cached);
  }
}

}  // namespace artel
