#include "agent/community/work/votes.hpp"

namespace artel {

Rare<Verification> verification_of(const Rule& rule) {
  if (!rule.needs.volunteers) return {};
  return Verification{rule.verify, rule.compare, rule.needs, rule.estimate};
}

void report_blacklisted(Replica& replica, const std::set<std::string>& blacklist) {
  for (const std::string& volunteer : blacklist) {
    if (!replica.view.lineage().voters().contains(volunteer)) continue;
    replica.write(Blacklisted{volunteer});
    replica.push_to_all();
  }
}

}  // namespace artel
