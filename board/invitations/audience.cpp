#include "board/invitations/audience.hpp"

#include <algorithm>

#include "lib/base/random.hpp"

namespace artel {
namespace {

/// Beyond those that would fill a vacancy. More gives a task a wider choice, for more traffic.
constexpr std::size_t spare_recipients = 64;

bool could_answer(const Notice& notice, const Presence& agent, const AgentDirectory& directory) {
  if (notice.vacancy.spare && notice.vacancy.wants.empty()) return true;
  Resources free = agent.agent.resources;
  free.cores = directory.free_cores(agent);
  return free.cores > 0 && useful_cores(notice.vacancy, free) > 0;
}

}  // namespace

Audience audience_for(std::span<const Notice> notices, const AgentDirectory& directory) {
  const auto& agents = directory.agents();
  Audience audience;
  if (agents.size() <= spare_recipients ||
      std::ranges::any_of(notices, [](const Notice& notice) { return notice.vacancy.is_for_all_to_hear(); })) {
    for (const auto& [instance, agent] : agents) audience.push_back(&agent);
    return audience;
  }

  std::set<std::uint64_t> chosen;
  for (const Notice& notice : notices) {
    // Instances are random, so each task begins among other agents, and among the same ones each time.
    auto agent = agents.lower_bound(scramble(index_of(notice.task)));
    std::size_t wanted = spare_recipients + notice.vacancy.cores;
    for (std::size_t seen = 0; seen < agents.size() && wanted > 0; ++seen, ++agent) {
      if (agent == agents.end()) agent = agents.begin();
      if (!could_answer(notice, agent->second.presence, directory)) continue;
      --wanted;
      if (chosen.insert(agent->first).second) audience.push_back(&agent->second);
    }
  }
  return audience;
}

}  // namespace artel
