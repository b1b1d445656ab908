#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/node/effects.hpp"
#include "lib/report/event_log.hpp"
#include "sim/world/workload.hpp"

namespace artel::sim {

using Files = std::map<FileId, Digest>;

/// What really happened in one run, whatever any journal says.
struct RunRecord {
  std::string agent;
  Duration started{};
  Files read;
  Files wrote;
  std::optional<RunOutcome> outcome;  // None while it runs, and if its agent died.
  bool going = true;
  std::uint32_t first_stage = 0;
  std::vector<Duration> saved_at;  // The end of each stage that it saved.
  bool was_asked_to_stop = false;  // So that it may go on elsewhere, or later.
  std::optional<Duration> ended;
  bool is_sabotaged = false;  // It failed through its node's defect, or for another run's lock.

  void end(Duration now) {
    going = false;
    ended = now;
  }
};

/// What a checkpoint really is.
struct SavedState {
  SubtaskId subtask{};
  Files read;
  std::uint32_t stages = 0;  // That are done.
};

/// The truth about one task. Its positions are the workload's.
struct Ledger {
  Ledger(TaskId task, Workload workload);

  std::size_t count(SubtaskId subtask, RunOutcome outcome) const;
  /// Those that were the command's own doing.
  std::size_t own_failures(SubtaskId subtask) const;
  /// In this task, or in the one that it reuses.
  std::vector<const RunRecord*> successes(SubtaskId subtask) const;
  FileId file_at(const std::string& path) const { return files_.at(path); }
  bool is_skipped(SubtaskId subtask) const { return skipped_.contains(subtask); }
  bool is_absent(FileId file) const;
  EventLog event_log() const { return EventLog(graph); }

  Workload workload;
  std::shared_ptr<const Graph> whole;
  std::shared_ptr<const Graph> graph;  // As posted.
  std::vector<Batch> batches;
  Blob graph_blob;
  Table<SubtaskId, std::vector<RunRecord>> runs;
  std::map<Digest, SavedState> checkpoints;
  const Ledger* earlier = nullptr;  // A task with the same graph, whose receipts are this one's cached runs.
  bool acknowledged = false;
  bool cancelled = false;
  std::optional<Ending> ending;  // The first that was safe on a board's disk.
  Duration ended{};
  std::set<std::string> endings;    // Encoded. Boards that cannot reach each other may each accept one.
  std::vector<market::Sale> sales;  // Each award that was safe on a board's disk.

 private:
  std::map<std::string, FileId> files_;
  std::set<SubtaskId> skipped_;
};

using Ledgers = std::map<TaskId, Ledger>;

}  // namespace artel::sim
