#include "lib/wire/volunteer_messages.hpp"

#include <algorithm>

#include "lib/base/sort_unique.hpp"
#include "lib/task/limits.hpp"

namespace artel {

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
