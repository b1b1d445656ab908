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

constexpr std::size_t precedents_per_row_max = 1000;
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
  std::map<std::pair<TaskId, std::uint64_t>, std::vector<std::vector<Precedent>>> rows;
  for (const SaveSpan& saved : spans) {
    for (const Entry& entry : saved.span.entries) {
      const auto* receipt = std::get_if<Receipt>(&entry.fact);
      if (receipt == nullptr || !receipt->filing) continue;
      auto& of_rule = rows[{saved.task, receipt->filing->rule}];
      // One with pieces may be large, and a row must fit a message.
      const bool starts_row =
          of_rule.empty() || of_rule.back().size() == precedents_per_row_max || !receipt->pieces.empty();
      (starts_row ? of_rule.emplace_back() : of_rule.back()).push_back(precedent_of(*receipt));
    }
  }
  if (rows.empty()) return;

  Query insert(sqlite, "INSERT INTO precedents (task, rule, precedents) VALUES (?, ?, ?)");
  for (const auto& [key, of_rule] : rows) {
    for (const std::vector<Precedent>& row : of_rule) insert.run(key.first, key.second, Query::Bytes{encode(row)});
  }
}

Precedents find_precedents(SQLite::Database& sqlite, const Research& research) {
  Precedents page;
  Query row(sqlite, "SELECT precedents FROM precedents WHERE position = ?");
  for (std::size_t bytes = 0; const std::int64_t position : rows_of_rules(sqlite, research)) {
    if (bytes >= precedents_page_bytes) {
      page.next = position;
      break;
    }
    if (!row.run(position)) continue;
    const std::string encoded = row.text(0);
    bytes += encoded.size();
    std::vector<Precedent> found;
    if (!decodes([&] { found = decode_precedents(encoded); })) continue;  // Those subtasks run again.
    std::move(found.rbegin(), found.rend(), std::back_inserter(page.precedents));
  }
  return page;
}

}  // namespace artel
