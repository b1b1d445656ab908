#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/community/effects.hpp"
#include "sim/workload.hpp"

namespace artel::sim {

/// What really happened in one run, whatever any journal says.
struct RunRecord {
  std::string agent;
  Duration started{};
  std::vector<Digest> read;
  std::vector<Digest> wrote;
  std::optional<RunOutcome> outcome;  // None while it runs, and if its agent died.
  bool going = true;
};

/// The truth about one task.
struct Ledger {
  Workload workload;
  std::shared_ptr<const Graph> graph;
  Blob graph_blob;
  Table<SubtaskId, std::vector<RunRecord>> runs;
  bool acknowledged = false;
  bool cancelled = false;
  std::optional<Ending> ending;   // The first that was safe on a board's disk.
  std::set<std::string> endings;  // Encoded. Boards that cannot reach each other may each accept one.

  std::size_t count(SubtaskId subtask, RunOutcome outcome) const {
    return static_cast<std::size_t>(std::ranges::count(runs[subtask], outcome, &RunRecord::outcome));
  }
};

using Ledgers = std::map<TaskId, Ledger>;

}  // namespace artel::sim
