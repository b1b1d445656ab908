#include "agent/host/probe/cgroups.hpp"

#include <algorithm>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

struct Mount {
  fs::path top;  // The cgroup that shows at the mount point. In a container it need not be `/`.
  fs::path point;
  std::vector<std::string> options;  // With v1, its controllers are among them.
  bool is_v2 = false;
};

/// The kernel writes a blank in a path as \040.
std::string unescape(std::string path) {
  for (std::size_t at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1)) {
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  }
  return path;
}

/// A line is "id parent device top point options... - type source options".
std::vector<Mount> cgroup_mounts(const std::string& mountinfo) {
  std::vector<Mount> mounts;
  for (const std::string& line : split(mountinfo, "\n")) {
    const std::vector<std::string> words = split(line, " ");
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 5 || words.end() - dash < 3 || !dash[1].starts_with("cgroup")) continue;
    mounts.push_back({unescape(words[3]), unescape(words[4]), split(words.back(), ","), dash[1] == "cgroup2"});
  }
  return mounts;
}

/// A line is "id:controllers:path", and v2's names no controller. Empty if we are in no cgroup of that hierarchy.
fs::path own_cgroup(const std::string& memberships, const Mount& mount) {
  for (const std::string& line : split(memberships, "\n")) {
    const std::size_t start = line.find(':') + 1;
    const std::size_t end = line.find(':', start);
    const std::vector<std::string> controllers = split(line.substr(start, end - start), ",");
    if (controllers.empty() ? mount.is_v2 : std::ranges::count(mount.options, controllers.front()) > 0) {
      return line.substr(end + 1);
    }
  }
  return {};
}

/// No limit is spelled `max` or `-1`, and neither is read as a number.
void tighten(CgroupLimits& limits, const fs::path& cgroup) {
  const auto read = [&cgroup](const char* name) { return read_text(cgroup / name); };
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    limits.memory = std::min(limits.memory, to_number(read(name)).value_or(limits.memory));
  }
  for (const std::string& text : {read("cpu.max"), read("cpu.cfs_quota_us") + ' ' + read("cpu.cfs_period_us")}) {
    const std::vector<std::string> words = split(text, " ");
    if (words.size() != 2) continue;
    const auto quota = to_number(words[0]);
    const std::uint64_t period = to_number(words[1]).value_or(0);
    if (quota && period > 0) limits.cores = std::clamp<std::uint64_t>(*quota / period, 1, limits.cores);
  }
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& root) {
  const std::string memberships = read_text(root / "proc/self/cgroup");
  CgroupLimits limits;
  for (const Mount& mount : cgroup_mounts(read_text(root / "proc/self/mountinfo"))) {
    const auto is_limiting = [](const std::string& controller) {
      return controller == "cpu" || controller == "memory";
    };
    if (!mount.is_v2 && std::ranges::none_of(mount.options, is_limiting)) continue;
    const fs::path descent = own_cgroup(memberships, mount).lexically_relative(mount.top);
    if (descent.empty() || *descent.begin() == "..") continue;
    fs::path cgroup = root / mount.point.relative_path();
    tighten(limits, cgroup);
    if (descent == ".") continue;
    for (const fs::path& step : descent) tighten(limits, cgroup /= step);
  }
  return limits;
}

}  // namespace artel
