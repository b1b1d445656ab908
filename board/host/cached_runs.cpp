#include "board/host/cached_runs.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "lib/journal/cached_runs.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// A row must fit a message, so it is closed before it names more files than this.
constexpr std::size_t files_per_row_max = 1000;
constexpr std::size_t cached_runs_page_bytes = std::size_t{4} << 20U;

/// Newest first.
std::vector<std::int64_t> rows_of_rules(SQLite::Database& sqlite, const CacheQuery& query) {
  std::vector<std::int64_t> positions;
  Query row(sqlite, "SELECT position FROM precedents WHERE rule = ? AND position <= ?");
  const std::int64_t from = query.from.value_or(std::numeric_limits<std::int64_t>::max());
  for (const std::uint64_t rule : std::set(query.rules.begin(), query.rules.end())) {
    for (bool found = row.run(rule, from); found; found = row.next_row()) positions.push_back(row.number(0));
  }
  std::ranges::sort(positions, std::greater{});
  return positions;
}

}  // namespace

void insert_cached_runs(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans) {
  struct Row {
    std::vector<CachedRun> cached_runs;
    std::size_t files = 0;
  };
  std::map<std::pair<TaskId, std::uint64_t>, std::vector<Row>> rows;
  for (const SaveSpan& saved : spans) {
    for (const Entry& entry : saved.span.entries) {
      const auto* receipt = std::get_if<Receipt>(&entry.fact);
      if (receipt == nullptr || !sets_a_cached_run(*receipt)) continue;
      auto& of_rule = rows[{saved.task, receipt->cache_key->rule}];
      const std::size_t files = receipt->wrote.size() + receipt->pieces.size();
      if (of_rule.empty() || of_rule.back().files + files > files_per_row_max) of_rule.emplace_back();
      of_rule.back().cached_runs.push_back(cached_run_of(*receipt));
      of_rule.back().files += files;
    }
  }
  if (rows.empty()) return;

  Query insert(sqlite, "INSERT INTO precedents (task, rule, precedents) VALUES (?, ?, ?)");
  for (const auto& [key, of_rule] : rows) {
    for (const Row& row : of_rule) insert.run(key.first, key.second, Query::Bytes{encode(row.cached_runs)});
  }
}

CachedRuns find_cached_runs(SQLite::Database& sqlite, const CacheQuery& query) {
  CachedRuns page;
  Query row(sqlite, "SELECT precedents FROM precedents WHERE position = ?");
  for (std::size_t bytes = 0; const std::int64_t position : rows_of_rules(sqlite, query)) {
    if (!row.run(position)) continue;
    const std::string encoded = row.text(0);
    if (bytes > 0 && bytes + encoded.size() > cached_runs_page_bytes) {
      page.next = position;
      break;
    }
    bytes += encoded.size();
    std::vector<CachedRun> found;
    if (!decodes([&] { found = decode_cached_runs(encoded); })) continue;  // Those subtasks run again.
    // Stored rows may be larger than those that we write. Each output may yet be named again, as parked.
    std::size_t answer_bytes = encoded.size();
    for (const CachedRun& cached_run : found) answer_bytes += cached_run.wrote.size() * packed_size(Digest());
    if (answer_bytes + cached_runs_page_bytes > message_bytes_max) continue;
    std::move(found.rbegin(), found.rend(), std::back_inserter(page.cached_runs));
  }
  return page;
}

}  // namespace artel
