#include "lib/wire/messages.hpp"

#include <algorithm>
#include <array>

#include "lib/base/hash.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/task/limits.hpp"

namespace artel {
namespace {

template <class Enum, std::size_t count>
std::string_view name_in(const std::array<std::string_view, count>& names, Enum value) {
  return index_of(value) < count ? names[index_of(value)] : "unknown";
}

}  // namespace

std::string_view to_string(Mode mode) {
  return name_in<Mode, 6>({"init", "choose-task", "wait", "join-community", "choose-subtask", "execute"}, mode);
}

std::string_view to_string(TaskStatus state) {
  return name_in<TaskStatus, 6>({"waiting", "running", "done", "failed", "rejected", "cancelled"}, state);
}

std::string_view to_string(Party party) { return name_in<Party, 4>({"agent", "user", "provider", "broker"}, party); }

Candidate candidate_of(const AgentInfo& agent) {
  return {agent.name, &agent.resources, &agent.load, agent.speed, agent.free_cores};
}

std::uint64_t fingerprint_of(std::span<const ResultFile> manifest) {
  std::uint64_t hash = 0;
  for (const auto& [path, blob, is_only_kept] : manifest)
    hash = hash_in(hash + blob.digest.prefix() + (blob.executable ? 1 : 0), path);
  return hash;
}

Resources within_volunteer_limits(Resources claimed) {
  constexpr std::uint64_t memory_max = std::uint64_t{1} << 44U;
  std::vector<std::string>& tags = claimed.tags;
  std::erase_if(tags, [](const std::string& tag) { return tag.size() > name_bytes_max; });
  sort_unique(tags);
  tags.resize(std::min(tags.size(), volunteer_tags_max));
  return {std::min(claimed.cores, volunteer_cores_max),
          std::min(claimed.memory, memory_max),
          std::min(claimed.gpus, volunteer_cores_max),
          {tags.begin(), tags.end()},
          true};
}

double within_volunteer_limits(double claimed_speed) { return std::clamp(claimed_speed, 1e-3, 1e3); }

}  // namespace artel
