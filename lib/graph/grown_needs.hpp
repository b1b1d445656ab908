#pragma once

#include <algorithm>
#include <map>

#include "lib/graph/graph.hpp"

namespace artel {

/// The needs of the subtasks whose runs have outgrown their memory.
class GrownNeeds {
 public:
  const Resources& of(const Graph& graph, SubtaskId subtask) const {
    const auto found = needs_.find(subtask);
    return found == needs_.end() ? graph.needs(subtask) : found->second;
  }

  void raise(const Graph& graph, SubtaskId subtask, std::uint64_t memory) {
    Resources& needs = needs_.try_emplace(subtask, graph.needs(subtask)).first->second;
    needs.memory = std::max(needs.memory, memory);
  }

  void forget(SubtaskId subtask) { needs_.erase(subtask); }
  bool empty() const { return needs_.empty(); }

 private:
  std::map<SubtaskId, Resources> needs_;
};

}  // namespace artel
