#pragma once

#include <filesystem>
#include <functional>
#include <memory>

namespace SQLite {
class Database;
}

namespace artel {

struct Schema;

/// One of a board's SQLite files. It is opened at its first use, and salvaged whenever it turns out to be corrupt.
class DatabaseFile {
 public:
  DatabaseFile(std::filesystem::path path, const Schema& schema);
  DatabaseFile(const DatabaseFile&) = delete;
  DatabaseFile& operator=(const DatabaseFile&) = delete;
  ~DatabaseFile();

  /// The work must be safe to repeat: it is done again after a salvage. Throws DiskFull or Error, with the file's name.
  void use(const std::function<void(SQLite::Database&)>& work);
  /// The same, for work with a result.
  template <class Work>
  auto read(const Work& work) {
    std::invoke_result_t<Work, SQLite::Database&> result;
    use([&](SQLite::Database& sqlite) { result = work(sqlite); });
    return result;
  }

  /// As of now, into a new file. Nothing is made if there is no database yet.
  void copy_to(const std::filesystem::path& file);

  bool exists() const { return sqlite_ || std::filesystem::exists(path_); }
  const std::filesystem::path& path() const { return path_; }

 private:
  SQLite::Database& connection();
  void replace_by_salvage(const std::string& cause);

  std::filesystem::path path_;
  const Schema& schema_;
  std::unique_ptr<SQLite::Database> sqlite_;
};

}  // namespace artel
