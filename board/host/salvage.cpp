#include "board/host/salvage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr const char* damaged_suffix = ".damaged-";
constexpr std::int64_t rowid_max = std::numeric_limits<std::int64_t>::max();

fs::path with_suffix(fs::path file, const std::string& suffix) { return file += suffix; }
fs::path wal_of(const fs::path& file) { return with_suffix(file, "-wal"); }

/// A database that is deleted when this goes out of scope, unless it has been renamed.
class TemporaryDatabase {
 public:
  explicit TemporaryDatabase(fs::path file) : file(std::move(file)) { remove(); }
  TemporaryDatabase(const TemporaryDatabase&) = delete;
  TemporaryDatabase& operator=(const TemporaryDatabase&) = delete;
  ~TemporaryDatabase() { remove(); }

  const fs::path file;

 private:
  void remove() const {
    std::error_code absent;
    for (const fs::path& path : {file, wal_of(file)}) fs::remove(path, absent);
  }
};

/// False if the action met corruption. Any other error would lose rows that are sound, so it is passed on.
bool survives(const std::function<void()>& action) try {
  action();
  return true;
} catch (const SQLite::Exception& error) {
  if (!is_corruption(error)) throw;
  return false;
}

/// The rowids of a table, in order, but for those on unreadable pages.
class RowFinder {
 public:
  RowFinder(SQLite::Database& sqlite, const std::string& table)
      : seek_(sqlite, fmt::format("SELECT rowid FROM {} WHERE rowid >= ? ORDER BY rowid LIMIT 1", table)) {}

  std::optional<std::int64_t> first_from(std::int64_t from) {
    if (can_seek(from)) return found_;
    // Ids may be sparse, so the end of the damage is found by doubling the step, and then by bisection.
    std::int64_t bad = from;
    std::int64_t good = from;
    for (std::uint64_t step = 1; good == bad; step *= 2) {
      if (bad == rowid_max) return std::nullopt;
      good = advanced(bad, std::min(step, distance(bad, rowid_max)));
      if (!can_seek(good)) bad = good;
    }
    while (distance(bad, good) > 1) {
      const std::int64_t middle = advanced(bad, distance(bad, good) / 2);
      (can_seek(middle) ? good : bad) = middle;
    }
    return can_seek(good) ? found_ : std::nullopt;
  }

 private:
  static std::uint64_t distance(std::int64_t from, std::int64_t to) {
    return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
  }
  static std::int64_t advanced(std::int64_t from, std::uint64_t step) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(from) + step);
  }

  bool can_seek(std::int64_t from) {
    const auto seek = [&] { found_ = seek_.run(from) ? std::optional(seek_.number(0)) : std::nullopt; };
    return survives(seek) && found_.value_or(from) >= from;
  }

  Query seek_;
  std::optional<std::int64_t> found_;
};

/// SQLiteCpp cannot bind a value of whatever type it has.
using RawStatement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

/// Null if the database has no such table, or its schema cannot be read.
RawStatement prepare(SQLite::Database& sqlite, const std::string& text) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(sqlite.getHandle(), text.c_str(), -1, &statement, nullptr);
  return {statement, sqlite3_finalize};
}

/// False if it has no row.
bool step(const RawStatement& statement) {
  const int result = sqlite3_step(statement.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    throw SQLite::Exception(sqlite3_db_handle(statement.get()), result);
  return result == SQLITE_ROW;
}

RawStatement select_row(SQLite::Database& sqlite, const std::string& table) {
  return prepare(sqlite, fmt::format("SELECT * FROM {} WHERE rowid = ?", table));
}

/// Returns how many rows it copied.
std::size_t copy_table(SQLite::Database& from, SQLite::Database& to, const std::string& table) {
  const RawStatement select = select_row(from, table);
  if (!select) return 0;
  const int columns = sqlite3_column_count(select.get());
  const std::vector<char> parameters(static_cast<std::size_t>(columns), '?');
  const RawStatement insert =
      prepare(to, fmt::format("INSERT OR IGNORE INTO {} VALUES ({})", table, fmt::join(parameters, ", ")));
  if (!insert) return 0;

  std::size_t rows = 0;
  RowFinder finder(from, table);
  for (auto rowid = finder.first_from(std::numeric_limits<std::int64_t>::min()); rowid;
       rowid = *rowid == rowid_max ? std::nullopt : finder.first_from(*rowid + 1)) {
    sqlite3_reset(select.get());
    sqlite3_bind_int64(select.get(), 1, *rowid);
    if (bool found = false; !survives([&] { found = step(select); }) || !found) continue;
    sqlite3_reset(insert.get());
    for (int column = 0; column < columns; ++column)
      sqlite3_bind_value(insert.get(), column + 1, sqlite3_column_value(select.get(), column));
    step(insert);
    rows += static_cast<std::size_t>(sqlite3_changes(to.getHandle()));
  }
  return rows;
}

std::vector<std::string> tables_of(SQLite::Database& sqlite) {
  std::vector<std::string> tables;
  for_each_row(sqlite, "SELECT name FROM sqlite_schema WHERE type = 'table'",
               [&](Query& row) { tables.push_back(row.text(0)); });
  return tables;
}

std::unique_ptr<SQLite::Database> open_damaged(const fs::path& file) {
  auto sqlite = std::make_unique<SQLite::Database>(file.native(), SQLite::OPEN_READWRITE);
  // With a writable schema, SQLite accepts a file that is shorter than its header says.
  survives([&] { sqlite->exec("PRAGMA writable_schema = ON; PRAGMA locking_mode = EXCLUSIVE"); });
  return sqlite;
}

/// The first page holds the header and the schema. An empty database's will do, as its tables begin on the same pages.
void copy_with_first_page_of(const fs::path& empty, const fs::path& damaged, const fs::path& copy) {
  constexpr std::size_t page_size_at = 16;
  constexpr std::size_t page_count_at = 28;
  const FileReader reader(empty);
  const std::string size = reader.read_at(page_size_at, 1);
  std::string page = reader.read_at(0, std::size_t{static_cast<std::uint8_t>(size[0])} << 8U);
  page.replace(page_count_at, 4, 4, '\0');  // SQLite then goes by the file's size.
  fs::copy_file(damaged, copy);
  if (fs::exists(wal_of(damaged))) fs::copy_file(wal_of(damaged), wal_of(copy));
  if (!(std::fstream(copy, std::ios::in | std::ios::out | std::ios::binary) << page << std::flush))
    fail_to("write", copy, errno);
}

std::size_t copy_rows(const fs::path& from, const fs::path& to, const Schema& schema) {
  const std::vector<std::string> tables = tables_of(*open_database(to, schema));
  const TemporaryDatabase patched(with_suffix(from, ".patched"));
  std::unique_ptr<SQLite::Database> damaged = open_damaged(from);
  if (!std::ranges::all_of(tables, [&](const std::string& table) { return select_row(*damaged, table) != nullptr; })) {
    damaged.reset();
    copy_with_first_page_of(to, from, patched.file);
    damaged = open_damaged(patched.file);
  }

  const std::unique_ptr<SQLite::Database> salvaged = open_database(to, schema);
  // Without a write-ahead log, the rows are written once and are all in the one file that is renamed.
  salvaged->exec("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL; BEGIN");
  std::size_t rows = 0;
  for (const std::string& table : tables) rows += copy_table(*damaged, *salvaged, table);
  schema.reconcile(*damaged, *salvaged);
  salvaged->exec("COMMIT; PRAGMA journal_mode = WAL");
  return rows;
}

fs::path unused_name_for(const fs::path& damaged) {
  for (int number = 1;; ++number) {
    fs::path name = with_suffix(damaged, damaged_suffix + std::to_string(number));
    if (!fs::exists(name)) return name;
  }
}

}  // namespace

Salvaged salvage(const fs::path& file, const Schema& schema) {
  const TemporaryDatabase partial(with_suffix(file, ".salvaged"));
  Salvaged salvaged{unused_name_for(file), copy_rows(file, partial.file, schema)};
  // The name is never without a file, or a board that crashed here would start empty.
  std::error_code no_links;
  fs::create_hard_link(file, salvaged.kept, no_links);
  if (no_links) fs::copy_file(file, salvaged.kept);
  if (fs::exists(wal_of(file))) fs::rename(wal_of(file), wal_of(salvaged.kept));
  fs::rename(partial.file, file);
  sync_with(::fsync, file.parent_path());
  return salvaged;
}

bool has_damaged_copy(const fs::path& file) {
  const std::string prefix = file.filename().native() + damaged_suffix;
  std::error_code error;
  for (fs::directory_iterator entry(file.parent_path(), error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) return true;
  }
  if (error) fail_to("read the folder", file.parent_path(), error.value());
  return false;
}

}  // namespace artel
