#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "board/effects.hpp"
#include "board/host/database_file.hpp"
#include "board/host/pending_endings.hpp"

namespace artel {

/// A board's records and journals, in SQLite. Calls block, and come from one thread at a time. They throw DiskFull or
/// Error, after which the database is as it was and can be used again. A row that cannot be decoded is no error.
class Database {
 public:
  /// Opens `folder/board.db`, or makes it.
  explicit Database(const std::filesystem::path& folder);

  Opened open();
  /// Visits the graph, the shipped files and the results of every task, with the time of its latest commit. False if
  /// damage may have hidden some.
  bool for_each_file(const std::function<void(TaskId, const Digest&, TimePoint committed)>& visit);
  /// Includes the spans that are still to be written.
  TaskLoaded load(TaskId task);
  CachedRuns cached_runs(const CacheQuery& query);

  /// These keep what they are given in memory, until the next write that succeeds.
  void add(std::vector<SaveSpan> spans);
  void add(const SaveReputations& changed);
  /// Safe from a crash of the process, but not from a power cut, unless it blacklists somebody.
  void save();
  /// The same, and safe from a power cut too.
  void sync() {
    write(true, [](SQLite::Database&) {});
  }
  /// Replaces the task's record. When it returns, that and every span added so far are on the disk. A full
  /// disk refuses no cancellation: that is then safe by itself, and the next write that succeeds takes it along.
  void commit(const TaskRecord& record, TimePoint now);
  void replace(const ReplaceSpans& replacement);
  /// With all that was added so far.
  void copy_into(const std::filesystem::path& folder) {
    save();
    file_.copy_to(folder / file_.path().filename());
  }
  /// Deletes all but their ids, and stores the settlements in the same step. The runs of `reusable` stay.
  void forget(const std::set<TaskId>& tasks, const std::vector<Settlement>& settlements,
              const std::set<TaskId>& reusable = {});

 private:
  /// One transaction, with the spans that were added.
  void write(bool synced, const std::function<void(SQLite::Database&)>& change);

  DatabaseFile file_;
  PendingEndings pending_;
  std::map<TaskId, std::int64_t> unsaved_cuts_;  // The position from which a task's spans are to be deleted.
  std::vector<SaveSpan> unsaved_;
  std::map<std::string, Reputation> unsaved_reputations_;
};

}  // namespace artel
