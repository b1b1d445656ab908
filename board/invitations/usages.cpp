#include "board/invitations/usages.hpp"

#include <algorithm>
#include <cmath>

#include "lib/plan/tuning.hpp"

namespace artel {

void Usages::add(const Part& part, TimePoint now) {
  Record& record = records_[part.user];
  if (record.tasks++ == 0) record.active_since = now;
  record.cores += part.held;
  if (part.lacks_cores) ++record.lacking;
  if (part.held == 0) return;
  ++record.running[part.priority];
  needed_ += part.needed;
}

void Usages::remove(const Part& part) {
  Record& record = records_.at(part.user);
  --record.tasks;
  record.cores -= part.held;
  if (part.lacks_cores) --record.lacking;
  if (part.held == 0) return;
  if (--record.running.at(part.priority) == 0) record.running.erase(part.priority);
  needed_ -= part.needed;
}

void Usages::on_beat(Duration heartbeat, std::uint64_t pool_cores) {
  std::erase_if(records_, [](const auto& user) { return user.second.tasks == 0 && user.second.recent < 1e-6; });
  const auto waiting = std::ranges::count_if(records_, [](const auto& user) { return user.second.lacking > 0; });
  const double kept = std::exp2(-to_seconds(heartbeat) / to_seconds(usage_half_life));
  double running_users = 0;
  std::uint64_t running_tasks = 0;
  for (auto& [user, record] : records_) {
    const bool is_contested = waiting > (record.lacking > 0 ? 1 : 0);
    record.recent = (kept * record.recent) + ((1 - kept) * record.cores * (is_contested ? 1 : uncontested_weight));
    if (!record.running.empty()) ++running_users;
    for (const auto& [priority, tasks] : record.running) running_tasks += tasks;
  }
  const bool is_busy = running_tasks > 1 && busy_part * needed_ > pool_cores;
  cores_per_user_ = is_busy ? static_cast<double>(pool_cores) / running_users : 0;
}

Usage Usages::of(const std::string& user, TimePoint now) const {
  const auto found = records_.find(user);
  if (found == records_.end()) return {user};
  return {user, found->second.cores, found->second.recent, now - found->second.active_since};
}

std::vector<RecentUse> Usages::recent_use() const {
  std::vector<RecentUse> all;
  all.reserve(records_.size());
  for (const auto& [user, record] : records_) all.push_back({user, record.recent});
  return all;
}

double Usages::share_of(const std::string& user, std::int32_t priority) const {
  const auto found = records_.find(user);
  if (found == records_.end()) return cores_per_user_;
  const auto level = found->second.running.find(priority);
  return cores_per_user_ / (level == found->second.running.end() ? 1 : level->second);
}

}  // namespace artel
