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
  std::span<const std::uint32_t> parents_of(std::size_t position) const { return parents_[position]; }

 private:
  void draw(const Task& task, std::span<const SubtaskId> order);

  std::uint64_t revision_;
  std::vector<SubtaskId> subtasks_;
  std::vector<Few<std::uint32_t>> parents_;
  Table<SubtaskId, std::uint32_t> positions_;  // These count from 1.
};

}  // namespace artel::cli
