#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "board/host/database_file.hpp"
#include "lib/wire/log_messages.hpp"

namespace artel {

/// Once a task's logs take this much, each log that begins keeps only its last `scant_log_bytes`.
inline constexpr std::int64_t task_logs_bytes_max = std::int64_t{256} << 20U;
inline constexpr std::int64_t scant_log_bytes = 1024;

/// What a board keeps of its tasks' logs, in SQLite. The file is made by the first log batch. Calls block, and come
/// from one thread at a time. After one has thrown, the database is as it was and can be used again.
class LogDatabase {
 public:
  explicit LogDatabase(std::filesystem::path file);

  /// Safe from a crash of the process, but not from a power cut.
  void write(std::span<const LogBatch> log_batches);
  LogList list(const ListLogs& request);
  LogPage read(const ReadLogs& request);

  std::vector<TaskId> tasks();
  void forget(std::span<const TaskId> tasks);
  void copy_into(const std::filesystem::path& folder) { file_.copy_to(folder / file_.path().filename()); }

 private:
  DatabaseFile file_;
};

}  // namespace artel
