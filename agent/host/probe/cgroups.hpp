#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace artel {

/// A cpuset is not among these, since the kernel applies it to the affinity.
struct CgroupLimits {
  std::uint64_t cores = std::numeric_limits<std::uint64_t>::max();  // Whole ones in the quota, and at least 1.
  std::uint64_t memory = std::numeric_limits<std::uint64_t>::max();
};

/// The tightest among this process's cgroups, v1 and v2, and those above them. `root` holds proc/ and sys/.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root);

}  // namespace artel
