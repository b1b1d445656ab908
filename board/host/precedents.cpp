#include "board/host/precedents.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "board/host/sql.hpp"
#include "lib/journal/precedent.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// A row must fit a message, so it is closed before it names more files than this.
constexpr std::size_t files_per_row_max = 1000;
constexpr std::size_t precedents_page_bytes = std::size_t{4} << 20U;

/// Newest first.
std::vector<std::int64_t> rows_of_rules(SQLite::Database& sqlite, const Research& research) {
  std::vector<std::int64_t> positions;
  Query row(sqlite, "SELECT position FROM precedents WHERE rule = ? AND position <= ?");
  const std::int64_t from = research.from.value_or(std::numeric_limits<std::int64_t>::max());
  for (const std::uint64_t rule : std::set(research.rules.begin(), research.rules.end())) {
    for (bool found = row.run(rule, from); found; found = row.next_row()) positions.push_back(row.number(0));
  }
  std::ranges::sort(positions, std::greater{});
  return positions;
}

}  // namespace

void insert_precedents(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans) {
  struct Row {
    std::vector<Precedent> precedents;
    std::size_t files = 0;
  };
  std::map<std::pair<TaskId, std::uint64_t>, std::vector<Row>> rows;
  for (const SaveSpan& saved : spans) {
    for (const Entry& entry : saved.span.entries) {
      const auto* receipt = std::get_if<Receipt>(&entry.fact);
      if (receipt == nullptr || !sets_a_precedent(*receipt)) continue;
      auto& of_rule = rows[{saved.task, receipt->filing->rule}];
      const std::size_t files = receipt->wrote.size() + receipt->pieces.size();
      if (of_rule.empty() || of_rule.back().files + files > files_per_row_max) of_rule.emplace_back();
      of_rule.back().precedents.push_back(precedent_of(*receipt));
      of_rule.back().files += files;
    }
  }
  if (rows.empty()) return;

  Query insert(sqlite, "INSERT INTO precedents (task, rule, precedents) VALUES (?, ?, ?)");
  for (const auto& [key, of_rule] : rows) {
    for (const Row& row : of_rule) insert.run(key.first, key.second, Query::Bytes{encode(row.precedents)});
  }
}

Precedents find_precedents(SQLite::Database& sqlite, const Research& research) {
  Precedents page;
  Query row(sqlite, "SELECT precedents FROM precedents WHERE position = ?");
  for (std::size_t bytes = 0; const std::int64_t position : rows_of_rules(sqlite, research)) {
    if (!row.run(position)) continue;
    const std::string encoded = row.text(0);
    if (bytes > 0 && bytes + encoded.size() > precedents_page_bytes) {
      page.next = position;
      break;
    }
    bytes += encoded.size();
    std::vector<Precedent> found;
    if (!decodes([&] { found = decode_precedents(encoded); })) continue;  // Those subtasks run again.
    // Stored rows may be larger than those that we write. Each output may yet be named again, as parked.
    std::size_t answer_bytes = encoded.size();
    for (const Precedent& precedent : found) answer_bytes += precedent.wrote.size() * packed_size(Digest());
    if (answer_bytes + precedents_page_bytes > message_bytes_max) continue;
    std::move(found.rbegin(), found.rend(), std::back_inserter(page.precedents));
  }
  return page;
}

}  // namespace artel
