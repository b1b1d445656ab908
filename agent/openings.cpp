#include "agent/openings.hpp"

#include <algorithm>

#include "agent/node/tuning.hpp"

namespace artel {

void Openings::on_notices(const Address& board, Notices message) {
  PoolNews& pool = node_.pool;
  ++pool.revision;
  pool.size = message.agents;
  pool.tasks = message.tasks;
  if (message.departures) pool.departures = std::move(*message.departures);
  std::map<std::string, Usage> usages;
  for (const Notice& notice : message.notices) usages[notice.entitlement.usage.user] = notice.entitlement.usage;
  for (Entitlement& seat : message.seats) {
    usages[seat.usage.user] = seat.usage;
    const auto known = pool.entitlements.find(seat.task);
    if (known == pool.entitlements.end()) continue;
    seat.turn = known->second.turn;
    known->second = std::move(seat);
  }
  by_board_[board] = std::move(message.notices);

  std::map<TaskId, std::uint64_t> founding;
  for (const auto& [other, notices] : by_board_) {
    for (const Notice& notice : notices) {
      if (notice.is_being_founded) founding[notice.task] = node_.clock.beat;
    }
  }
  for (auto& [task, beat] : founding) beat = founding_since_beat_.try_emplace(task, beat).first->second;
  founding_since_beat_ = std::move(founding);

  // Boards differ a little on a user's figures, which must not come between that user's tasks.
  const auto renew = [&usages](Entitlement& entitlement) {
    if (const auto usage = usages.find(entitlement.usage.user); usage != usages.end())
      entitlement.usage = usage->second;
  };
  for (auto& [task, entitlement] : pool.entitlements) renew(entitlement);
  for (auto& [other, notices] : by_board_) {
    for (Notice& notice : notices) renew(notice.entitlement);
  }
}

void Openings::on_silent(const Address& board) {
  ++node_.pool.revision;
  by_board_.erase(board);
}

void Openings::on_ended(TaskId task) {
  ++node_.pool.revision;
  for (auto& [board, notices] : by_board_) {
    std::erase_if(notices, [task](const Notice& notice) { return notice.task == task; });
  }
}

/// One board at a time hands out a task's seats, or each would have a community founded.
bool Openings::is_from_its_speaker(const Address& board, const Notice& notice) const {
  return node_.boards.speaker_for(notice.home) == board;
}

std::vector<const Notice*> Openings::in_order() const {
  std::vector<const Notice*> all;
  for (const auto& [board, notices] : by_board_) {
    for (const Notice& notice : notices) {
      if (is_from_its_speaker(board, notice)) all.push_back(&notice);
    }
  }
  if (by_board_.size() > 1) std::ranges::sort(all, goes_first, &Notice::entitlement);
  return all;
}

const Notice* Openings::find(TaskId task) const {
  const std::vector<const Notice*> all = in_order();
  const auto found = std::ranges::find(all, task, &Notice::task);
  return found == all.end() ? nullptr : *found;
}

const Notice* Openings::best() const {
  for (const Notice* notice : in_order()) {
    if (!engagements_.may_apply_for(notice->task) || !could_serve(*notice)) continue;
    if (!notice->is_being_founded) return notice;
    const bool is_worth_a_wait = node_.clock.beat <= founding_since_beat_.at(notice->task) + beats_to_hold_cores;
    if (is_worth_a_wait && notice->entitlement.lacks_cores) return notice;
  }
  return nullptr;
}

Notice Openings::take(const Notice& notice) {
  Notice taken = notice;
  ++node_.pool.revision;
  std::erase_if(by_board_[node_.boards.speaker_for(taken.home)],
                [&taken](const Notice& each) { return each.task == taken.task; });
  return taken;
}

bool Openings::could_serve(const Notice& notice) const {
  const Demand& vacancy = notice.vacancy;
  const auto is_stored = [this](const Digest& digest) { return node_.stored.contains(digest); };
  if (vacancy.spare || std::ranges::any_of(vacancy.sought, is_stored)) return true;
  if (std::ranges::count(vacancy.called, tag_of(node_.config.name)) > 0) return true;
  const std::uint32_t cores = node_.cores_for(notice.task, vacancy.grain);
  return cores > 0 && useful_cores(vacancy, node_.offer(cores).resources) > 0;
}

}  // namespace artel
