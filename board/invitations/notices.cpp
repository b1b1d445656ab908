#include <algorithm>

#include "board/board.hpp"

namespace artel {
namespace {

/// A turn lasts this part of a heartbeat: many round trips, and little for a task to lose.
constexpr int turns_per_beat = 10;

}  // namespace

double Board::share_in_a_busy_pool() const {
  double cores = 0;
  for (const auto& [instance, agent] : directory_.agents()) cores += agent.presence.agent.resources.cores;
  double needed = 0;
  double tasks = 0;
  for (const TaskId task : in_memory_) {
    const TaskState& task_state = task_states_.at(task);
    if (!task_state.is_open() || task_state.state(directory_.seats(task)) != TaskStatus::running) continue;
    needed += task_state.demand().needed;
    ++tasks;
  }
  return tasks > 1 && 2 * needed > cores ? cores / tasks : 0;
}

std::vector<Notice> Board::notices() {
  std::vector<Notice> notices;
  maybe_vacant_.insert(to_announce_.begin(), to_announce_.end());
  for (const TaskId task : std::exchange(maybe_vacant_, {})) {
    if (!in_memory_.contains(task)) continue;
    const TaskState& task_state = task_states_.at(task);
    if (task_state.record.posting.budget) continue;
    Demand vacancy = task_state.vacancy(directory_.seats(task));
    if (vacancy.wants.empty() && !vacancy.admits_without_cores()) continue;
    maybe_vacant_.insert(task);
    if (!is_held_back(task)) notices.push_back(task_state.notice(std::move(vacancy), now_));
  }
  std::ranges::stable_sort(notices, std::greater{}, appeal_of);
  return notices;
}

std::vector<Notice> Board::notices_for(const Presence& agent, const std::vector<Notice>& notices) const {
  std::vector<Notice> fitting = market_.notices_for(agent, notices_per_agent_max);
  std::erase_if(fitting, [this](const Notice& notice) { return is_held_back(notice.task); });
  for (const Notice& notice : notices) {
    if (fitting.size() == notices_per_agent_max) break;
    if (!turns_.may_hear(notice.task, agent.instance)) continue;
    const bool seated = std::ranges::find(agent.seats, notice.task, &SeatReport::task) != agent.seats.end();
    if (!seated && could_use(notice.vacancy, agent.agent)) fitting.push_back(notice);
  }
  return fitting;
}

void Board::send_notices(const AgentDirectory::Present& agent, std::vector<Notice> notices) {
  Notices message{std::move(notices), directory_.size(), share_};
  if (!agent.presence.seats.empty()) message.departures = directory_.departures(config_.timing.heartbeat);
  send(agent.connection, std::move(message));
}

void Board::announce() {
  if (to_announce_.empty() && turns_ended_.empty()) return;
  const std::vector<Notice> all = notices();
  std::set<TaskId> news = std::exchange(to_announce_, {});
  std::vector<Notice> stirring;
  std::ranges::copy_if(all, std::back_inserter(stirring), [&](const Notice& notice) {
    return news.contains(notice.task) || turns_ended_.contains(notice.task) || turns_.has_turn(notice.task);
  });
  const Audience audience = audience_for(stirring, directory_);
  for (const TaskId task : turns_ended_) news.erase(task);
  turns_.update(stirring, directory_, audience, news, now_ + (config_.timing.heartbeat / turns_per_beat));
  news.merge(std::exchange(turns_ended_, {}));
  for (const AgentDirectory::Present* agent : audience) {
    std::vector<Notice> fitting = notices_for(agent->presence, all);
    if (std::ranges::any_of(fitting, [&news](const Notice& notice) { return news.contains(notice.task); }))
      send_notices(*agent, std::move(fitting));
  }
}

}  // namespace artel
