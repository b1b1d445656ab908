#pragma once

#include <deque>
#include <filesystem>
#include <map>

#include "lib/client/shipment.hpp"
#include "lib/graph/open_graph.hpp"
#include "lib/task/load/task_file.hpp"

namespace artel {

/// Throws InputError for what an open task cannot take.
void require_fit_for_an_open_task(const Task& addition);

/// Adds to an open task. What is staged is checked at once, and goes to the board as one batch.
class BatchWriter {
 public:
  /// Where the files that are to be shipped lie, from `folder` on, by their paths in the task.
  struct Sources {
    std::filesystem::path folder;
    std::map<std::string, std::string> by_path;
  };

  /// It reads what has been added so far. Throws Refusal unless the task is open, and the user's own.
  BatchWriter(Connection& connection, const Summary& summary);

  const OpenGraph& graph() const { return graph_; }
  /// Of the outputs so far.
  std::vector<std::string> made_paths() const;

  /// All that a task would ship from its folder, but for the outputs so far.
  Sources sources_of(const LoadedTask& addition) const;

  /// A file with no maker and no source is one that the task has already. `rule` is as for `OpenGraph::batch_for`.
  /// Throws InputError, and then stages nothing.
  void stage(Task addition, const Sources& sources, std::optional<RuleId> rule = {});
  void stage_result(FileId file);
  void stage_closing() { staged_.closes = true; }

  /// Once it has returned true, all that was staged is safe on the board's disk. False if another client has added to
  /// the task meanwhile; nothing is then added, and this writer is of no more use.
  bool send();

 private:
  void fill_in_contents(Task& addition, const Sources& sources);
  void add(Batch part);
  Batches ask(const Add& request);

  Connection& connection_;
  Summary summary_;
  OpenGraph graph_;
  Batch staged_;
  SeatId next_owner_{};
  std::deque<Shipment> shipments_;
};

}  // namespace artel
