#include "board/host/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>

#include "board/host/precedents.hpp"
#include "board/host/sql.hpp"
#include "lib/base/text.hpp"
#include "lib/store/errors.hpp"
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

constexpr Schema board_schema{.version = 1, .tables = board_tables};

Query::Bytes packed(const auto& value) { return {encode(value)}; }

void insert_spans(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans) {
  Query insert(sqlite, "INSERT INTO spans (task, span) VALUES (?, ?)");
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

void delete_tasks(SQLite::Database& sqlite, const std::set<TaskId>& tasks) {
  for (const char* text : {"DELETE FROM spans WHERE task = ?", "DELETE FROM precedents WHERE task = ?",
                           "DELETE FROM tasks WHERE id = ?", "INSERT INTO forgotten (task) VALUES (?)"}) {
    Query query(sqlite, text);
    for (const TaskId task : tasks) query.run(task);
  }
  sqlite.exec(fmt::format("DELETE FROM forgotten WHERE position <= (SELECT max(position) FROM forgotten) - {}",
                          forgotten_named_max));
}

}  // namespace

template <class Work>
auto Database::translating_errors(const Work& work) {
  const auto describe = [this](const std::exception& error) {
    return fmt::format("the database '{}': {}", printable(file_.native()), error.what());
  };
  try {
    return work();
  } catch (const SQLite::Exception& error) {
    // SQLite calls a full quota an I/O error.
    const bool over_quota =
        sqlite_ && error.getErrorCode() == SQLITE_IOERR && sqlite3_system_errno(sqlite_->getHandle()) == EDQUOT;
    if (error.getErrorCode() == SQLITE_FULL || over_quota) throw DiskFull(describe(error));
    throw Error(describe(error));
  } catch (const InputError& error) {
    throw InputError(describe(error));
  }
}

template <class Read, class... Values>
auto Database::select(const char* text, const Read& read, const Values&... values) {
  return translating_errors([&] {
    std::vector<std::invoke_result_t<Read, Query&>> rows;
    Query row(*sqlite_, text);
    for (bool found = row.run(values...); found; found = row.next_row()) rows.push_back(read(row));
    return rows;
  });
}

Database::Database(const std::filesystem::path& folder) : file_(folder / "board.db") {
  translating_errors([this] { sqlite_ = open_database(file_, board_schema); });
}

Database::~Database() = default;

std::vector<TaskRecord> Database::records() {
  std::vector<TaskRecord> records = select("SELECT posting, posted, ending, sale FROM tasks", [](Query& row) {
    TaskRecord record{decode_posting(row.text(0)), row.time(1)};
    if (row.has(2)) record.ending = decode_ending(row.text(2));
    if (row.has(3)) record.sale = decode_sale(row.text(3));
    return record;
  });
  std::ranges::sort(records, {}, &TaskRecord::posted);  // SQLite's sort could need room on the disk.
  return records;
}

std::vector<TaskId> Database::forgotten() {
  return select("SELECT task FROM forgotten ORDER BY position", [](Query& row) { return row.number<TaskId>(0); });
}

std::vector<Settlement> Database::settlements() {
  return select("SELECT settlement FROM settlements", [](Query& row) { return decode_settlement(row.text(0)); });
}

std::vector<Reputation> Database::reputations() {
  return select("SELECT name, checks_passed, credibility, blacklisted FROM volunteers", [](Query& row) {
    return Reputation{row.text(0), row.number<std::uint64_t>(1), row.real(2), row.number<bool>(3)};
  });
}

void Database::for_each_file(const std::function<void(TaskId, const Digest&, TimePoint committed)>& visit) {
  translating_errors([&] {
    Query row(*sqlite_, "SELECT committed, posting, shipped, manifest FROM tasks");
    for (bool found = row.run(); found; found = row.next_row()) {
      const TimePoint committed = row.time(0);
      const Posting posting = decode_posting(row.text(1));
      visit(posting.task, posting.graph.digest, committed);
      for (const Blob& file : decode_blobs(row.text(2))) visit(posting.task, file.digest, committed);
      if (!row.has(3)) continue;
      for (const ResultFile& result : decode_ending(row.text(3)).manifest)
        visit(posting.task, result.blob.digest, committed);
    }
  });
}

Recalled Database::recall(TaskId task) {
  const auto read_span = [](Query& row) { return decode_span(row.text(0)); };
  Recalled recalled{task, select("SELECT span FROM spans WHERE task = ? ORDER BY position", read_span, task)};
  for (const SaveSpan& saved : unsaved_) {
    if (saved.task == task) recalled.spans.push_back(saved.span);
  }
  translating_errors([&] {
    Query files(*sqlite_, "SELECT shipped, manifest FROM tasks WHERE id = ?");
    if (!files.run(task)) return;
    recalled.shipped = decode_blobs(files.text(0));
    if (files.has(1)) recalled.manifest = decode_ending(files.text(1)).manifest;
  });
  return recalled;
}

Precedents Database::precedents(const Research& research) {
  return translating_errors([&] { return find_precedents(*sqlite_, research); });
}

void Database::add(std::vector<SaveSpan> spans) { std::ranges::move(spans, std::back_inserter(unsaved_)); }

void Database::add(const SaveReputations& changed) {
  for (const Reputation& reputation : changed.reputations) unsaved_reputations_[reputation.name] = reputation;
}

void Database::save() {
  const bool blacklists =
      std::ranges::any_of(unsaved_reputations_, [](const auto& entry) { return entry.second.blacklisted; });
  if (!unsaved_.empty() || !unsaved_reputations_.empty()) write(blacklists, [] {});
}

void Database::commit(const TaskRecord& record, TimePoint now) {
  write(true, [&] { replace_record(*sqlite_, record, now); });
}

void Database::forget(const std::set<TaskId>& tasks, const std::vector<Settlement>& settlements) {
  std::erase_if(unsaved_, [&tasks](const SaveSpan& saved) { return tasks.contains(saved.task); });
  write(true, [&] {
    replace_settlements(*sqlite_, settlements);
    delete_tasks(*sqlite_, tasks);
  });
}

void Database::write(bool synced, const std::function<void()>& change) {
  translating_errors([&] {
    // Syncing the log for a record also syncs all the spans before it.
    sqlite_->exec(synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    SQLite::Transaction transaction(*sqlite_);
    insert_spans(*sqlite_, unsaved_);
    insert_precedents(*sqlite_, unsaved_);
    replace_reputations(*sqlite_, unsaved_reputations_);
    change();
    transaction.commit();
  });
  unsaved_.clear();
  unsaved_reputations_.clear();
}

}  // namespace artel
