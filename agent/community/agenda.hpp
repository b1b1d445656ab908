#pragma once

#include <map>
#include <unordered_map>

#include "agent/community/search.hpp"

namespace artel {

/// The subtasks that this seat could start once it has their inputs, most urgent first.
class Agenda {
 public:
  /// The plan's order, and behind it that of the critical path.
  using Urgency = std::tuple<std::uint32_t, Duration, SubtaskId>;
  struct Item {
    SubtaskId subtask{};
    /// The inputs that were missing at the last look, so that a gather does not count them all again at each arrival.
    std::optional<std::vector<FileId>> awaited;
  };

  Agenda(Replica& replica, const Search& search) : replica_(replica), search_(search) { start_afresh(); }

  void start_afresh();

  void reconsider(SubtaskId subtask);
  /// A stored file is gone, so what was found to be here may not be.
  void forget_progress();

  std::map<Urgency, Item>& items() { return items_; }
  const std::map<Urgency, Item>& items() const { return items_; }

 private:
  Replica& replica_;
  const Search& search_;
  Table<SubtaskId, Duration> ranks_;
  std::map<Urgency, Item> items_;
  std::unordered_map<SubtaskId, Urgency> listed_;
};

}  // namespace artel
