#pragma once

#include <optional>
#include <vector>

#include "lib/graph/graph.hpp"

namespace artel::cli {

/// The subtasks that the API shows, each after its parents. It knows them by their positions.
class DrawnGraph {
 public:
  explicit DrawnGraph(const Graph& graph);

  std::uint64_t revision() const { return revision_; }
  const std::vector<SubtaskId>& subtasks() const { return subtasks_; }
  std::optional<std::size_t> position_of(SubtaskId subtask) const;
  /// A placeholder's include those of its retainer that come before it.
  std::vector<std::size_t> parents_of(const Graph& graph, SubtaskId subtask) const;

 private:
  std::uint64_t revision_;
  std::vector<SubtaskId> subtasks_;
  Table<SubtaskId, std::uint32_t> positions_;  // These count from 1.
};

}  // namespace artel::cli
