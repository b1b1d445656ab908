#include "board/host/database_file.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>

#include "board/host/salvage.hpp"
#include "lib/base/text.hpp"
#include "lib/io/log.hpp"
#include "lib/transfer/errors.hpp"

namespace artel {

DatabaseFile::DatabaseFile(std::filesystem::path path, const Schema& schema)
    : path_(std::move(path)), schema_(schema) {}

DatabaseFile::~DatabaseFile() = default;

void DatabaseFile::use(const std::function<void(SQLite::Database&)>& work) {
  const auto describe = [this](const std::exception& error) {
    return fmt::format("the database '{}': {}", printable(path_.native()), error.what());
  };
  try {
    try {
      return work(connection());
    } catch (const SQLite::Exception& error) {
      if (!is_corruption(error)) throw;
      replace_by_salvage(describe(error));
    }
    work(connection());
  } catch (const SQLite::Exception& error) {
    // SQLite calls a full quota an I/O error.
    const bool over_quota =
        sqlite_ && error.getErrorCode() == SQLITE_IOERR && sqlite3_system_errno(sqlite_->getHandle()) == EDQUOT;
    if (error.getErrorCode() == SQLITE_FULL || over_quota) throw DiskFull(describe(error));
    if (sqlite_) throw Error(describe(error));
    throw Error(describe(error) + "; let the board read and write it, put a backup in its place, or move it away");
  } catch (const InputError& error) {
    throw InputError(describe(error));
  }
}

void DatabaseFile::copy_to(const std::filesystem::path& file) {
  if (!exists()) return;
  use([&file](SQLite::Database& sqlite) {
    std::filesystem::remove(file);
    Query(sqlite, "VACUUM INTO ?").run(std::filesystem::absolute(file).native());
  });
}

SQLite::Database& DatabaseFile::connection() {
  if (!sqlite_) sqlite_ = open_database(path_, schema_);
  return *sqlite_;
}

void DatabaseFile::replace_by_salvage(const std::string& cause) try {
  sqlite_.reset();
  const Salvaged salvaged = salvage(path_, schema_);
  log(LogLevel::warning,
      fmt::format(
          "{}; the board goes on with the {} rows that could be read, and keeps the damaged file as '{}'. To "
          "go back to a backup, stop the board and put that in place of '{}'; otherwise delete the damaged file",
          cause, salvaged.rows, salvaged.kept.native(), path_.filename().native()));
} catch (const std::runtime_error& error) {
  throw Error(
      fmt::format("{}, and it cannot be salvaged: {}; make room for two copies of it, put a backup in its place, or "
                  "move it away",
                  cause, printable(error.what())));
}

}  // namespace artel
