#pragma once

#include <memory>
#include <unordered_map>

#include "lib/plan/graph.hpp"
#include "lib/wire/messages.hpp"

namespace artel {

class Replica;

/// Without the tags that the cluster rents for the task.
std::shared_ptr<const Graph> as_commissioned(std::shared_ptr<const Graph> graph, const Admission& admission);

/// Keeps a member of a sold task from starting what the quote gave to a faster machine that is due shortly. Otherwise
/// the first to come would take the longest subtask, and the task would end later than it was sold for.
class Reservations {
 public:
  explicit Reservations(const Admission& admission);

  bool hold_back(SubtaskId subtask, const Replica& replica) const;

 private:
  std::unordered_map<SubtaskId, market::Slot> slots_;
};

}  // namespace artel
