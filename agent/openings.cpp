#include "agent/openings.hpp"

#include <algorithm>

namespace artel {

void Openings::on_ended(TaskId task) {
  for (auto& [board, notices] : by_board_) {
    std::erase_if(notices, [task](const Notice& notice) { return notice.task == task; });
  }
}

std::optional<Notice> Openings::take_best() {
  const Notice* best = nullptr;
  for (const auto& [board, notices] : by_board_) {
    for (const Notice& notice : notices) {
      // One board at a time hands out a task's seats, or each would have a community founded.
      if (node_.boards.speaker_for(notice.home) != board || !engagements_.may_apply_for(notice.task)) continue;
      if ((best == nullptr || appeal_of(notice) > appeal_of(*best)) && could_serve(notice.vacancy)) best = &notice;
    }
  }
  if (best == nullptr) return std::nullopt;

  Notice chosen = *best;
  std::erase_if(by_board_[node_.boards.speaker_for(chosen.home)],
                [&chosen](const Notice& notice) { return notice.task == chosen.task; });
  return chosen;
}

bool Openings::could_serve(const Demand& vacancy) const {
  const auto is_stored = [this](const Digest& digest) { return node_.stored.contains(digest); };
  if (vacancy.spare || std::ranges::any_of(vacancy.sought, is_stored)) return true;
  if (std::ranges::count(vacancy.called, tag_of(node_.config.name)) > 0) return true;
  const std::uint32_t cores = node_.cores_for(vacancy.grain);
  return cores > 0 && useful_cores(vacancy, node_.offer(cores).resources) > 0;
}

}  // namespace artel
