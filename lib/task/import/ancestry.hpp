#pragma once

#include <span>

#include "lib/task/import/dag_file.hpp"

namespace artel::task_file {

/// Finds the ancestors of one node at a time, and no more of them than a question needs. Throws Refusals once that has
/// taken too long.
class Ancestry {
 public:
  explicit Ancestry(const Dag& dag);

  /// The node's place in the DAG's order, from 1.
  std::size_t rank(std::uint32_t node) const { return ranks_[node]; }

  void start_from(std::uint32_t node);
  bool has(std::uint32_t node);
  std::span<const std::uint32_t> all();
  /// Counts work that the caller does with them.
  void spend(std::size_t steps);

 private:
  bool extend();

  const Dag& dag_;
  std::vector<std::size_t> ranks_;
  std::vector<std::size_t> marks_;    // The rank of the last node that it was found from.
  std::vector<std::uint32_t> found_;  // The node, and then its ancestors, nearest first.
  std::size_t extended_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace artel::task_file
