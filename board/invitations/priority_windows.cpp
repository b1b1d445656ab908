#include "board/invitations/priority_windows.hpp"

#include <algorithm>

namespace artel {
namespace {

struct FreeAgent {
  const Presence* presence = nullptr;
  Resources free;
};

/// The best that fill the vacancy, whose cores are then taken. None if that leaves nobody out.
std::set<std::uint64_t> first_recipients(const Notice& notice, std::vector<FreeAgent>& agents) {
  std::vector<FreeAgent*> able;
  std::vector<Candidate> candidates;
  for (FreeAgent& agent : agents) {
    const std::vector<SeatReport>& seats = agent.presence->seats;
    if (std::ranges::count(seats, notice.task, &SeatReport::task) > 0) continue;
    if (useful_cores(notice.vacancy, agent.free) == 0) continue;
    able.push_back(&agent);
    candidates.push_back(candidate_of(agent.presence->agent));
  }

  std::map<FreeAgent*, Resources> chosen;
  std::set<std::uint64_t> first;
  for (const Want& want : notice.vacancy.wants) {
    std::uint64_t covered = 0;
    for (const Fit& fit : rank_by_fit(want.needs, want.prefer, candidates)) {
      if (covered >= want.cores || (!notice.founded && !first.empty())) break;
      FreeAgent& agent = *able[fit.candidate];
      const Resources& offer = chosen.contains(&agent) ? chosen[&agent] : agent.free;
      const std::uint32_t slots = slots_for(want.needs, offer);
      covered += std::uint64_t{slots} * want.needs.cores;
      if (slots == 0 || !first.insert(agent.presence->instance).second) continue;
      chosen[&agent] = agent.free;
      agent.free.cores -= useful_cores(notice.vacancy, agent.free);
    }
  }
  if (first.size() == able.size()) first.clear();
  return first;
}

}  // namespace

void PriorityWindows::update(std::span<const Notice> notices, const AgentDirectory& directory, const Audience& audience,
                             std::set<TaskId>& news, TimePoint until) {
  std::map<TaskId, Window> before = std::exchange(windows_, {});
  std::optional<std::vector<FreeAgent>> agents;
  for (const Notice& notice : notices) {
    const auto old = before.find(notice.task);
    if (old == before.end() && !news.contains(notice.task)) continue;
    if (!agents) {
      agents.emplace();
      for (const AgentDirectory::Present* agent : audience) {
        const std::uint32_t cores = directory.free_cores(agent->presence);
        if (cores == 0) continue;
        agents->push_back({&agent->presence, agent->presence.agent.resources});
        agents->back().free.cores = cores;
      }
    }
    Window window{notice.vacancy.is_for_all_to_hear() ? std::set<std::uint64_t>() : first_recipients(notice, *agents),
                  until};
    if (old != before.end() && old->second.first == window.first) {
      window.until = old->second.until;
    } else {
      news.insert(notice.task);
    }
    if (!window.first.empty()) windows_[notice.task] = std::move(window);
  }
}

std::set<TaskId> PriorityWindows::expire(TimePoint now) {
  std::set<TaskId> expired;
  for (const auto& [task, window] : windows_) {
    if (window.until <= now) expired.insert(task);
  }
  for (const TaskId task : expired) windows_.erase(task);
  return expired;
}

std::set<TaskId> PriorityWindows::open() const {
  std::set<TaskId> tasks;
  for (const auto& [task, window] : windows_) tasks.insert(task);
  return tasks;
}

bool PriorityWindows::may_hear(TaskId task, std::uint64_t instance) const {
  const auto window = windows_.find(task);
  return window == windows_.end() || window->second.first.contains(instance);
}

std::optional<TimePoint> PriorityWindows::next_expiry() const {
  std::optional<TimePoint> next;
  for (const auto& [task, window] : windows_) next = std::min(next.value_or(window.until), window.until);
  return next;
}

}  // namespace artel
