#include "board/host/sql.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "lib/base/error.hpp"

namespace artel {

std::unique_ptr<SQLite::Database> open_database(const std::filesystem::path& file, const Schema& schema) {
  auto sqlite = std::make_unique<SQLite::Database>(file.native(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  // With no other process to share it, the log's index stays in memory, where a full disk cannot touch it.
  sqlite->exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL");
  const int version = sqlite->execAndGet("PRAGMA user_version").getInt();
  if (version == schema.version) return sqlite;
  if (version != 0) {
    throw InputError(
        fmt::format("it has format {}, and this release reads format {}; upgrade artel or choose another --dir",
                    version, schema.version));
  }
  if (schema.shrinks) sqlite->exec("PRAGMA auto_vacuum = FULL");
  sqlite->exec("PRAGMA journal_mode = WAL");
  sqlite->exec(fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT", schema.tables, schema.version));
  return sqlite;
}

bool is_corruption(const SQLite::Exception& error) {
  return error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB;
}

bool decodes(const std::function<void()>& action) try {
  action();
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace artel
