#include "board/host/database.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>

#include "board/host/precedents.hpp"
#include "lib/base/text.hpp"
#include "lib/store/errors.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

constexpr int database_version = 1;

// The lists of files come last and apart, so that opening a board need not read those of all its old tasks.
constexpr const char* schema = R"(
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

std::int64_t key_of(TaskId task) { return static_cast<std::int64_t>(task); }

void bind_bytes(SQLite::Statement& statement, int index, const std::string& bytes) {
  statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
}

void insert_spans(SQLite::Database& sqlite, const std::vector<SaveSpan>& spans) {
  SQLite::Statement insert(sqlite, "INSERT INTO spans (task, span) VALUES (?, ?)");
  for (const SaveSpan& saved : spans) {
    insert.bind(1, key_of(saved.task));
    bind_bytes(insert, 2, encode(saved.span));
    insert.exec();
    insert.reset();
  }
}

void replace_record(SQLite::Database& sqlite, const TaskRecord& record, TimePoint now) {
  SQLite::Statement replace(sqlite,
                            "REPLACE INTO tasks (id, posted, posting, ending, manifest, shipped, committed, sale) "
                            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  replace.bind(1, key_of(record.posting.task));
  replace.bind(2, std::int64_t{record.posted.time_since_epoch().count()});
  bind_bytes(replace, 3, encode(record.posting));
  if (record.ending) {
    Ending ending = *record.ending;
    bind_bytes(replace, 5, encode(Ending{.manifest = std::exchange(ending.manifest, {})}));
    bind_bytes(replace, 4, encode(ending));
  }
  bind_bytes(replace, 6, encode(record.shipped));
  replace.bind(7, std::int64_t{now.time_since_epoch().count()});
  if (record.sale.award) bind_bytes(replace, 8, encode(record.sale));
  replace.exec();
}

void replace_settlements(SQLite::Database& sqlite, const std::vector<Settlement>& settlements) {
  SQLite::Statement replace(sqlite, "REPLACE INTO settlements (task, settlement) VALUES (?, ?)");
  for (const Settlement& settlement : settlements) {
    replace.bind(1, key_of(settlement.task));
    bind_bytes(replace, 2, encode(settlement));
    replace.exec();
    replace.reset();
  }
}

void replace_reputations(SQLite::Database& sqlite, const std::map<std::string, Reputation>& reputations) {
  for (const auto& [name, reputation] : reputations) {
    SQLite::Statement replace(sqlite, "REPLACE INTO volunteers VALUES (?, ?, ?, ?)");
    replace.bind(1, name);
    replace.bind(2, static_cast<std::int64_t>(reputation.checks_passed));
    replace.bind(3, reputation.credibility);
    replace.bind(4, reputation.blacklisted ? 1 : 0);
    replace.exec();
  }
}

void delete_tasks(SQLite::Database& sqlite, const std::set<TaskId>& tasks) {
  for (const char* text : {"DELETE FROM spans WHERE task = ?", "DELETE FROM precedents WHERE task = ?",
                           "DELETE FROM tasks WHERE id = ?", "INSERT INTO forgotten (task) VALUES (?)"}) {
    SQLite::Statement statement(sqlite, text);
    for (const TaskId task : tasks) {
      statement.bind(1, key_of(task));
      statement.exec();
      statement.reset();
    }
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

Database::Database(const std::filesystem::path& folder) : file_(folder / "board.db") {
  translating_errors([this] {
    sqlite_ = std::make_unique<SQLite::Database>(file_.native(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    // With no other process to share it, the log's index stays in memory, where a full disk cannot touch it.
    sqlite_->exec("PRAGMA locking_mode = EXCLUSIVE");
    prepare_tables();
  });
}

Database::~Database() = default;

void Database::prepare_tables() {
  const int version = sqlite_->execAndGet("PRAGMA user_version").getInt();
  if (version == database_version) return;
  if (version != 0) {
    throw InputError(
        fmt::format("it has format {}, and this release reads format {}; upgrade artel or choose another --dir",
                    version, database_version));
  }
  sqlite_->exec("PRAGMA journal_mode = WAL");
  SQLite::Transaction transaction(*sqlite_);
  sqlite_->exec(schema);
  sqlite_->exec(fmt::format("PRAGMA user_version = {}", database_version));
  transaction.commit();
}

std::vector<TaskRecord> Database::records() {
  return translating_errors([this] {
    std::vector<TaskRecord> records;
    SQLite::Statement rows(*sqlite_, "SELECT posting, posted, ending, sale FROM tasks");
    while (rows.executeStep()) {
      TaskRecord record{decode_posting(rows.getColumn(0).getString()),
                        TimePoint(Duration(rows.getColumn(1).getInt64()))};
      if (!rows.isColumnNull(2)) record.ending = decode_ending(rows.getColumn(2).getString());
      if (!rows.isColumnNull(3)) record.sale = decode_sale(rows.getColumn(3).getString());
      records.push_back(std::move(record));
    }
    std::ranges::sort(records, {}, &TaskRecord::posted);  // SQLite's sort could need room on the disk.
    return records;
  });
}

std::vector<TaskId> Database::forgotten() {
  return translating_errors([this] {
    std::vector<TaskId> tasks;
    SQLite::Statement rows(*sqlite_, "SELECT task FROM forgotten ORDER BY position");
    while (rows.executeStep()) tasks.push_back(static_cast<TaskId>(rows.getColumn(0).getInt64()));
    return tasks;
  });
}

std::vector<Settlement> Database::settlements() {
  return translating_errors([this] {
    std::vector<Settlement> settlements;
    SQLite::Statement rows(*sqlite_, "SELECT settlement FROM settlements");
    while (rows.executeStep()) settlements.push_back(decode_settlement(rows.getColumn(0).getString()));
    return settlements;
  });
}

std::vector<Reputation> Database::reputations() {
  return translating_errors([this] {
    std::vector<Reputation> reputations;
    SQLite::Statement rows(*sqlite_, "SELECT name, checks_passed, credibility, blacklisted FROM volunteers");
    while (rows.executeStep()) {
      reputations.push_back({rows.getColumn(0).getString(), static_cast<std::uint64_t>(rows.getColumn(1).getInt64()),
                             rows.getColumn(2).getDouble(), rows.getColumn(3).getInt() != 0});
    }
    return reputations;
  });
}

void Database::for_each_file(const std::function<void(TaskId, const Digest&, TimePoint committed)>& visit) {
  translating_errors([&] {
    SQLite::Statement rows(*sqlite_, "SELECT committed, posting, shipped, manifest FROM tasks");
    while (rows.executeStep()) {
      const TimePoint committed(Duration(rows.getColumn(0).getInt64()));
      const Posting posting = decode_posting(rows.getColumn(1).getString());
      visit(posting.task, posting.graph.digest, committed);
      for (const Blob& file : decode_blobs(rows.getColumn(2).getString())) visit(posting.task, file.digest, committed);
      if (rows.isColumnNull(3)) continue;
      for (const ResultFile& result : decode_ending(rows.getColumn(3).getString()).manifest) {
        visit(posting.task, result.blob.digest, committed);
      }
    }
  });
}

Recalled Database::recall(TaskId task) {
  return translating_errors([this, task] {
    Recalled recalled{.task = task};
    SQLite::Statement spans(*sqlite_, "SELECT span FROM spans WHERE task = ? ORDER BY position");
    spans.bind(1, key_of(task));
    while (spans.executeStep()) recalled.spans.push_back(decode_span(spans.getColumn(0).getString()));
    for (const SaveSpan& saved : unsaved_) {
      if (saved.task == task) recalled.spans.push_back(saved.span);
    }

    SQLite::Statement files(*sqlite_, "SELECT shipped, manifest FROM tasks WHERE id = ?");
    files.bind(1, key_of(task));
    if (!files.executeStep()) return recalled;
    recalled.shipped = decode_blobs(files.getColumn(0).getString());
    if (!files.isColumnNull(1)) recalled.manifest = decode_ending(files.getColumn(1).getString()).manifest;
    return recalled;
  });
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
