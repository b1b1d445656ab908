#pragma once

#include <map>
#include <memory>
#include <set>

#include "lib/graph/growing_graph.hpp"
#include "lib/journal/batch_log.hpp"
#include "lib/journal/lineage.hpp"

namespace artel {

/// Keeps a task's graph in step with the files that the standing receipts list. Receipts must outlive it.
class Listings {
 public:
  explicit Listings(std::shared_ptr<const Graph> posted);

  const Graph& graph() const {
    if (batches_) return batches_->graph().graph();
    return growing_ ? growing_->graph() : *fixed_;
  }
  std::optional<std::string> flaw() const {
    if (batches_) return batches_->flaw();
    return growing_ ? growing_->flaw() : std::nullopt;
  }

  /// Null unless the task was posted open.
  BatchLog* batches() const { return batches_.get(); }

  /// Null for a task with no recipe.
  GrowingGraph* growing() const { return growing_.get(); }

  void reconsider(SubtaskId maker, const Lineage& lineage);
  /// Takes in one directory that has been made. None while there is something to retire.
  std::optional<Growth> grow();
  /// If a directory that the graph has taken in no longer stands as it did, all must be taken in again.
  std::optional<Growth> retire();

  /// Expands the loops as they now stand, after which all directories are taken in again.
  Growth restart(LoopState loops);

 private:
  void clear();

  using ByDirectory = std::map<FileId, std::span<const Piece>>;

  std::shared_ptr<const Graph> fixed_;
  std::unique_ptr<GrowingGraph> growing_;
  std::unique_ptr<BatchLog> batches_;
  ByDirectory due_;
  ByDirectory taken_in_;
  std::set<FileId> displaced_;
};

}  // namespace artel
