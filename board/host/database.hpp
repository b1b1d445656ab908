#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "board/effects.hpp"

namespace SQLite {
class Database;
}

namespace artel {

/// A board's records and journals, in SQLite. Calls block, and come from one thread at a time. They throw DiskFull or
/// Error, after which the database is as it was and can be used again.
class Database {
 public:
  /// Opens `folder/board.db`, or makes it.
  explicit Database(const std::filesystem::path& folder);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Oldest first, and without their shipped files and manifests.
  std::vector<TaskRecord> records();
  /// Oldest first.
  std::vector<TaskId> forgotten();
  std::vector<Settlement> settlements();
  std::vector<Reputation> reputations();
  /// Visits the graph, the shipped files and the results of every task, with the time of its latest commit.
  void for_each_file(const std::function<void(TaskId, const Digest&, TimePoint committed)>& visit);
  /// Includes the spans that are still to be written.
  Recalled recall(TaskId task);
  Precedents precedents(const Research& research);

  /// These keep what they are given in memory, until the next write that succeeds.
  void add(std::vector<SaveSpan> spans);
  void add(const SaveReputations& changed);
  /// Safe from a crash of the process, but not from a power cut, unless it blacklists somebody.
  void save();
  /// Replaces the task's record. When it returns, that and every span added so far are on the disk.
  void commit(const TaskRecord& record, TimePoint now);
  /// Deletes all but their ids, and stores the settlements in the same step.
  void forget(const std::set<TaskId>& tasks, const std::vector<Settlement>& settlements);

 private:
  template <class Work>
  auto translating_errors(const Work& work);
  /// What `read` makes of each row.
  template <class Read, class... Values>
  auto select(const char* text, const Read& read, const Values&... values);
  /// One transaction, with the spans that were added.
  void write(bool synced, const std::function<void()>& change);

  std::filesystem::path file_;
  std::unique_ptr<SQLite::Database> sqlite_;
  std::vector<SaveSpan> unsaved_;
  std::map<std::string, Reputation> unsaved_reputations_;
};

}  // namespace artel
