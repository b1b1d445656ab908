#pragma once

#include <map>
#include <unordered_map>

#include "agent/community/replica.hpp"

namespace artel {

/// The subtasks that this seat could start once it has their inputs, most urgent first.
class Agenda {
 public:
  /// The plan's order, and behind it that of the critical path.
  using Urgency = std::tuple<std::uint32_t, Duration, SubtaskId>;
  struct Item {
    SubtaskId subtask{};
    bool inputs_requested = false;
    std::size_t inputs_here = 0;  // Saves a gather from counting them all again at each arrival.
  };

  explicit Agenda(Replica& replica);

  void reconsider(SubtaskId subtask);
  /// A stored file is gone, so what was found to be here may not be.
  void forget_progress();

  std::map<Urgency, Item>& items() { return items_; }
  const std::map<Urgency, Item>& items() const { return items_; }

 private:
  Replica& replica_;
  Table<SubtaskId, Duration> ranks_;
  std::map<Urgency, Item> items_;
  std::unordered_map<SubtaskId, Urgency> listed_;
};

}  // namespace artel
