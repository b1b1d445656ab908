#pragma once

#include "lib/graph/graph.hpp"
#include "lib/task/file/expander.hpp"

namespace artel {

/// The graph of a task that has a recipe. Ids never change, and a step costs what it adds; but they tell of the order
/// in which directories were listed, so members know a command by its key.
class GrowingGraph {
 public:
  explicit GrowingGraph(const Task& posted);

  const Graph& graph() const { return graph_; }
  /// What makes the task wrong or too large. The graph is as it was before that, and takes in no more.
  const std::optional<std::string>& flaw() const { return flaw_; }

  /// The pieces must outlive this object.
  Growth list(FileId directory, std::span<const Piece> pieces);
  /// Retires all that any directory gave rise to. It takes time in proportion to the whole graph.
  Growth forget_listings();

 private:
  void expand_afresh();
  Growth finish_step();

  Graph graph_;
  task_file::Expander expander_{graph_.task_};
  std::vector<std::pair<FileId, std::span<const Piece>>> listings_;
  std::optional<std::string> flaw_;
};

}  // namespace artel
