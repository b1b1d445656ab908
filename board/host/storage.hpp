#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "board/host/database.hpp"
#include "board/host/disk_budget.hpp"
#include "board/host/kept_files.hpp"
#include "lib/io/log.hpp"
#include "lib/io/worker.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// The time since the Unix epoch, as files are dated.
TimePoint wall_time();

/// Does a board's storing off the loop, in the order asked. Answers come from the loop.
class Storage {
 public:
  /// The first answer, Opened, is given by `open`.
  Storage(Loop& loop, const std::filesystem::path& folder, std::function<void(BoardEvent)> answer);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  /// Writes the spans that are left.
  ~Storage();

  /// Blocks. Call it before the rest.
  void open();
  /// Call it after the rest.
  void close();
  void save(SaveSpan span);
  void replace(ReplaceSpans spans);
  void save(SaveReputations changed);
  void save(KeepFiles files);
  void on_arrived(const Blob& file) { bytes_arrived_ += file.size; }
  void commit(Commit commit);
  void check(CheckFiles request);
  void secure(Secure request, std::function<void(Send)> answer);
  void load(LoadTask request);
  void query(CacheQuery query, std::function<void(Message)> answer);
  void sweep(Sweep sweep, std::function<void()> then = [] {});
  void measure(MeasureDisk request);
  /// Adds the rest of a backup's first part to this folder, and moves that into the store. Answers BackupState or
  /// Refused.
  void copy_for_backup(const std::filesystem::path& copy, std::function<void(Message)> answer);
  void discard(const Digest& digest);

 private:
  void hand_over_spans();
  void write_soon();
  void write_spans();
  TaskLoaded read_task(TaskId task);
  Message make_backup_copy(const std::filesystem::path& copy);
  Message look_up(const CacheQuery& query);
  Committed write_record(const Commit& commit);
  void delete_files(const Sweep& sweep);
  bool for_each_file(const std::function<void(TaskId, const Digest&, TimePoint named)>& visit);

  std::function<void(BoardEvent)> answer_;
  std::vector<SaveSpan> spans_;
  bool writing_ = false;  // Spans that come meanwhile gather into the next transaction.
  Timer next_write_;
  std::uint64_t bytes_arrived_ = 0;  // Since the disk was last measured.

  // The worker's.
  std::filesystem::path folder_;
  Store store_;
  KeptFiles kept_files_;
  DiskBudget budget_;
  Database database_;
  std::set<TaskId> to_forget_;  // Those that a sweep could not delete wait for the next.
  std::set<TaskId> reusable_;
  std::vector<Settlement> to_settle_;
  RareWarning warn_;
  Worker worker_;
};

}  // namespace artel
