#pragma once

#include <map>

#include "lib/wire/parts.hpp"

namespace artel {

/// The lists that a board has received in part, one for each task and sender.
template <class Item>
class PartialLists {
 public:
  /// Gives the list if this completes it.
  std::optional<std::vector<Item>> add(TaskId task, const Address& sender, const Part<Item>& part) {
    Partial& partial = lists_[{task, sender}];
    partial.idle_beats = 0;
    std::optional<std::vector<Item>> whole = partial.reassembly.add(part);
    if (whole) lists_.erase({task, sender});
    return whole;
  }

  ListCursor cursor(TaskId task, const Address& sender) const {
    const auto found = lists_.find({task, sender});
    return found == lists_.end() ? ListCursor() : found->second.reassembly.cursor();
  }

  void on_beat() {
    for (auto& [key, partial] : lists_) ++partial.idle_beats;
    std::erase_if(lists_, [](const auto& list) { return list.second.idle_beats > idle_beats_max; });
  }

 private:
  /// A sender that has been silent for so long starts again from the first part.
  static constexpr std::uint32_t idle_beats_max = 240;

  struct Partial {
    Reassembly<Item> reassembly;
    std::uint32_t idle_beats = 0;
  };

  std::map<std::pair<TaskId, Address>, Partial> lists_;
};

}  // namespace artel
