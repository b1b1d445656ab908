#include "board/host/database.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "board/host/cached_runs.hpp"
#include "board/host/salvage.hpp"
#include "lib/io/log.hpp"
#include "lib/transfer/errors.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

// The lists of files come last and apart, so that opening a board need not read those of all its old tasks.
constexpr const char* board_tables = R"(
  CREATE TABLE tasks (id INTEGER PRIMARY KEY, posted INTEGER NOT NULL, committed INTEGER NOT NULL,
                      posting BLOB NOT NULL, ending BLOB, sale BLOB, manifest BLOB, shipped BLOB NOT NULL);
  CREATE TABLE forgotten (position INTEGER PRIMARY KEY, task INTEGER NOT NULL);
  CREATE TABLE settlements (task INTEGER PRIMARY KEY, settlement BLOB NOT NULL);
  CREATE TABLE volunteers (name TEXT PRIMARY KEY, checks_passed INTEGER NOT NULL, credibility REAL NOT NULL,
                           blacklisted INTEGER NOT NULL);
  CREATE TABLE spans (position INTEGER PRIMARY KEY, task INTEGER NOT NULL, span BLOB NOT NULL);
  CREATE INDEX spans_by_task ON spans (task);
  CREATE TABLE precedents (position INTEGER PRIMARY KEY, task INTEGER NOT NULL, rule INTEGER NOT NULL,
                           precedents BLOB NOT NULL);
  CREATE INDEX precedents_by_rule ON precedents (rule);
  CREATE INDEX precedents_by_task ON precedents (task);
)";

/// Puts an empty row in the place of each span or task that is known to be lost, so that it reads as damaged.
void mark_lost_rows(SQLite::Database& damaged, SQLite::Database& salvaged) {
  std::vector<std::pair<std::int64_t, TaskId>> indexed;
  try {
    for_each_row(damaged, "SELECT position, task FROM spans INDEXED BY spans_by_task",
                 [&](Query& row) { indexed.emplace_back(row.number(0), row.number<TaskId>(1)); });
  } catch (const SQLite::Exception&) {
    // The index is damaged too. What it gave so far still holds.
  }
  Query mark_span(salvaged, "INSERT OR IGNORE INTO spans VALUES (?, ?, x'')");
  for (const auto& [position, task] : indexed) mark_span.run(position, task);
  salvaged.exec(
      "INSERT OR IGNORE INTO tasks (id, posted, committed, posting, shipped) "
      "SELECT DISTINCT task, 1000000 * strftime('%s'), 0, x'', x'' FROM spans");
}

constexpr Schema board_schema{.version = 1, .tables = board_tables, .reconcile = mark_lost_rows};

void read_records(SQLite::Database& sqlite, Opened& opened) {
  for_each_row(sqlite, "SELECT id, posted, posting, ending, sale FROM tasks", [&opened](Query& row) {
    const auto task = row.number<TaskId>(0);
    TaskRecord record{.posted = std::clamp(row.time(1), TimePoint(), TimePoint(std::chrono::years(1000)))};
    const bool is_whole = decodes([&] {
      record.posting = decode_posting(row.text(2));
      if (row.has(3)) record.ending = decode_ending(row.text(3));
      if (row.has(4)) record.sale = decode_sale(row.text(4));
    });
    if (is_whole && record.posting.task == task) return opened.records.push_back(std::move(record));
    opened.damaged.push_back({task, record.posting.name, record.posted});
  });
  std::ranges::sort(opened.records, {}, &TaskRecord::posted);  // SQLite's sort could need room on the disk.
}

void read_settlements(SQLite::Database& sqlite, Opened& opened) {
  for_each_row(sqlite, "SELECT task, settlement FROM settlements", [&opened](Query& row) {
    if (decodes([&] { opened.settlements.push_back(decode_settlement(row.text(1))); })) return;
    log(LogLevel::warning,
        fmt::format("task {}: its settlement is damaged; the accounts leave it out, unless the task is still kept or "
                    "another board has it",
                    to_string(row.number<TaskId>(0))));
  });
}

Query::Bytes packed(const auto& value) { return {encode(value)}; }

constexpr const char* insert_span = "INSERT INTO spans (task, span) VALUES (?, ?)";

void insert_spans(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans) {
  Query insert(sqlite, insert_span);
  for (const SaveSpan& saved : spans) insert.run(saved.task, packed(saved.span));
}

void replace_record(SQLite::Database& sqlite, const TaskRecord& record, TimePoint now) {
  std::optional<Query::Bytes> ending;
  std::optional<Query::Bytes> manifest;
  if (std::optional<Ending> rest = record.ending) {
    manifest = packed(Ending{.manifest = std::exchange(rest->manifest, {})});
    ending = packed(*rest);
  }
  const auto sale = record.sale.award ? std::optional(packed(record.sale)) : std::nullopt;
  Query replace(sqlite,
                "REPLACE INTO tasks (id, posted, committed, posting, ending, sale, manifest, shipped) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  replace.run(record.posting.task, record.posted, now, packed(record.posting), ending, sale, manifest,
              packed(record.shipped));
}

void replace_settlements(SQLite::Database& sqlite, const std::vector<Settlement>& settlements) {
  Query replace(sqlite, "REPLACE INTO settlements (task, settlement) VALUES (?, ?)");
  for (const Settlement& settlement : settlements) replace.run(settlement.task, packed(settlement));
}

void replace_reputations(SQLite::Database& sqlite, const std::map<std::string, Reputation>& reputations) {
  if (reputations.empty()) return;
  Query replace(sqlite, "REPLACE INTO volunteers (name, checks_passed, credibility, blacklisted) VALUES (?, ?, ?, ?)");
  for (const auto& [name, reputation] : reputations)
    replace.run(name, reputation.checks_passed, reputation.credibility, reputation.blacklisted);
}

void delete_tasks(SQLite::Database& sqlite, const std::set<TaskId>& tasks, const std::set<TaskId>& reusable) {
  constexpr std::size_t reusable_rows_max = 100'000;
  for (const char* text : {"DELETE FROM spans WHERE task = ?", "DELETE FROM tasks WHERE id = ?",
                           "INSERT INTO forgotten (task) VALUES (?)"}) {
    Query query(sqlite, text);
    for (const TaskId task : tasks) query.run(task);
  }
  Query runs(sqlite, "DELETE FROM precedents WHERE task = ?");
  for (const TaskId task : tasks) {
    if (!reusable.contains(task)) runs.run(task);
  }
  if (!reusable.empty()) {
    sqlite.exec(
        fmt::format("DELETE FROM precedents WHERE position <= (SELECT max(position) FROM precedents) - {} "
                    "AND task NOT IN (SELECT id FROM tasks)",
                    reusable_rows_max));
  }
  sqlite.exec(fmt::format("DELETE FROM forgotten WHERE position <= (SELECT max(position) FROM forgotten) - {}",
                          forgotten_named_max));
}

}  // namespace

Database::Database(const std::filesystem::path& folder)
    : file_(folder / "board.db", board_schema), pending_(folder / "pending-endings") {
  file_.use([](SQLite::Database&) {});
}

Opened Database::open() {
  return file_.read([this](SQLite::Database& sqlite) {
    Opened opened;
    read_records(sqlite, opened);
    for (TaskRecord& record : opened.records) {
      const auto pending = pending_.all().find(record.posting.task);
      if (pending == pending_.all().end() || record.ending) continue;
      record.ending = pending->second;
      record.sale = {};
    }
    read_settlements(sqlite, opened);
    for_each_row(sqlite, "SELECT task FROM forgotten ORDER BY position",
                 [&](Query& row) { opened.forgotten.push_back(row.number<TaskId>(0)); });
    for_each_row(sqlite, "SELECT name, checks_passed, credibility, blacklisted FROM volunteers", [&](Query& row) {
      opened.reputations.push_back({row.text(0), row.number<std::uint64_t>(1), row.real(2), row.number<bool>(3)});
    });
    return opened;
  });
}

bool Database::for_each_file(const std::function<void(TaskId, const Digest&, TimePoint committed)>& visit) {
  bool is_whole = true;
  const auto visit_row = [&](Query& row) {
    const auto found = [&](const Blob& file) { visit(row.number<TaskId>(0), file.digest, row.time(1)); };
    is_whole &= decodes([&] { found(decode_posting(row.text(2)).graph); });
    is_whole &= decodes([&] { std::ranges::for_each(decode_blobs(row.text(3)), found); });
    if (row.has(4))
      is_whole &=
          decodes([&] { std::ranges::for_each(decode_ending(row.text(4)).manifest, found, &ResultFile::blob); });
  };
  file_.use([&](SQLite::Database& sqlite) {
    for_each_row(sqlite, "SELECT id, committed, posting, shipped, manifest FROM tasks", visit_row);
  });
  return is_whole && !has_damaged_copy(file_.path());
}

TaskLoaded Database::load(TaskId task) {
  TaskLoaded loaded = file_.read([&](SQLite::Database& sqlite) {
    TaskLoaded found{task};
    Query record(sqlite, "SELECT shipped, manifest, ending IS NULL FROM tasks WHERE id = ?");
    const bool is_whole = record.run(task) && decodes([&] {
                            found.shipped = decode_blobs(record.text(0));
                            if (record.has(1)) found.manifest = decode_ending(record.text(1)).manifest;
                          });
    if (!is_whole) return TaskLoaded{.task = task, .damage = Damage::record};

    // Later spans may rest on a damaged one. Those before it are what a power cut could have left.
    const auto read_span = [&](Query& row) {
      if (found.damage != Damage::none || decodes([&] { found.spans.push_back(decode_span(row.text(1))); })) return;
      found.damage = Damage::journal;
      // The spans that are still to come must not lie behind the damage.
      if (record.number<bool>(2)) unsaved_cuts_[task] = row.number(0);
    };
    for_each_row(sqlite, "SELECT position, span FROM spans WHERE task = ? ORDER BY position", read_span, task);
    return found;
  });
  for (const SaveSpan& saved : unsaved_) {
    if (saved.task == task) loaded.spans.push_back(saved.span);
  }
  return loaded;
}

CachedRuns Database::cached_runs(const CacheQuery& query) {
  return file_.read([&](SQLite::Database& sqlite) { return find_cached_runs(sqlite, query); });
}

void Database::add(std::vector<SaveSpan> spans) { std::ranges::move(spans, std::back_inserter(unsaved_)); }

void Database::add(const SaveReputations& changed) {
  for (const Reputation& reputation : changed.reputations) unsaved_reputations_[reputation.name] = reputation;
}

void Database::save() {
  const bool blacklists =
      std::ranges::any_of(unsaved_reputations_, [](const auto& entry) { return entry.second.blacklisted; });
  if (!unsaved_.empty() || !unsaved_reputations_.empty() || !pending_.all().empty())
    write(blacklists, [](SQLite::Database&) {});
}

void Database::commit(const TaskRecord& record, TimePoint now) try {
  write(true, [&](SQLite::Database& sqlite) { replace_record(sqlite, record, now); });
} catch (const DiskFull&) {
  if (!record.ending || record.ending->state != TaskStatus::cancelled) throw;
  if (pending_.add(record.posting.task, *record.ending)) return;
  log(LogLevel::warning, fmt::format("task {}: its cancellation is kept only in memory until the disk has room",
                                     to_string(record.posting.task)));
}

void Database::replace(const ReplaceSpans& replacement) {
  write(true, [&](SQLite::Database& sqlite) {
    Query(sqlite, "DELETE FROM spans WHERE task = ?").run(replacement.task);
    Query insert(sqlite, insert_span);
    for (const Span& span : replacement.spans) insert.run(replacement.task, packed(span));
  });
}

void Database::forget(const std::set<TaskId>& tasks, const std::vector<Settlement>& settlements,
                      const std::set<TaskId>& reusable) {
  std::erase_if(unsaved_, [&tasks](const SaveSpan& saved) { return tasks.contains(saved.task); });
  write(true, [&](SQLite::Database& sqlite) {
    replace_settlements(sqlite, settlements);
    delete_tasks(sqlite, tasks, reusable);
  });
}

void Database::write(bool synced, const std::function<void(SQLite::Database&)>& change) {
  file_.use([&](SQLite::Database& sqlite) {
    // Syncing the log for a record also syncs all the spans before it.
    sqlite.exec(synced || !pending_.all().empty() ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    SQLite::Transaction transaction(sqlite);
    for (const auto& [task, position] : unsaved_cuts_)
      Query(sqlite, "DELETE FROM spans WHERE task = ? AND position >= ?").run(task, position);
    insert_spans(sqlite, unsaved_);
    insert_cached_runs(sqlite, unsaved_);
    replace_reputations(sqlite, unsaved_reputations_);
    for (const auto& [task, ending] : pending_.all()) {
      Query(sqlite, "UPDATE tasks SET ending = ?, sale = NULL, committed = posted + ? WHERE id = ? AND ending IS NULL")
          .run(packed(ending), ending.elapsed.count(), task);
    }
    change(sqlite);
    transaction.commit();
  });
  pending_.clear();
  unsaved_cuts_.clear();
  unsaved_.clear();
  unsaved_reputations_.clear();
}

}  // namespace artel
