#include "lib/report/members.hpp"

#include <algorithm>
#include <map>

namespace artel {

std::vector<std::string> live_members(const Roster& roster) {
  std::vector<std::string> names;
  for (const auto& [seat, member] : roster.all()) {
    if (member.is_live()) names.push_back(member.agent);
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> all_who_took_part(const Roster& roster) {
  std::map<std::string, std::multimap<Duration, int>> arrivals;
  for (const auto& [seat, member] : roster.all()) {
    if (!member.joined) continue;
    auto& steps = arrivals[member.agent];
    // A restarted agent may be back before its loss is noticed.
    if (member.standing.liveness == Liveness::lost) continue;
    steps.emplace(member.joined_at, 1);
    if (!member.is_live()) steps.emplace(member.standing_since, -1);
  }
  std::vector<std::string> names;
  for (const auto& [name, steps] : arrivals) {
    int present = 0;
    int most = 1;
    for (const auto& [time, step] : steps) most = std::max(most, present += step);
    names.insert(names.end(), most, name);
  }
  return names;
}

}  // namespace artel
