#include "agent/host/probe/load.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

constexpr Duration look_interval_working = 2s;
/// A look costs as much as several heartbeats, and an idle agent should cost nothing.
constexpr Duration look_interval_idle = 30s;
constexpr double full_link_bytes_per_second = 125e6;

/// Of each line that has them, the sum of some columns, under the name in another.
std::map<std::string, std::uint64_t> read_columns(const std::filesystem::path& file, std::size_t name,
                                                  std::initializer_list<std::size_t> columns) {
  std::map<std::string, std::uint64_t> sums;
  for (const std::string& line : split(read_text(file), "\n")) {
    const std::vector<std::string> words = split(line, " :");
    if (words.size() <= std::max(columns)) continue;
    for (const std::size_t column : columns) sums[words[name]] += to_number(words[column]).value_or(0);
  }
  return sums;
}

/// Replaces the counters, and gives the most that one of them has risen.
double greatest_rise(std::map<std::string, std::uint64_t>& counters, std::map<std::string, std::uint64_t> latest) {
  std::uint64_t rise = 0;
  for (const auto& [name, before] : counters) {
    const auto now = latest.find(name);
    if (now != latest.end() && now->second > before) rise = std::max(rise, now->second - before);
  }
  counters = std::move(latest);
  return static_cast<double>(rise);
}

}  // namespace

std::optional<LoadSeen> LoadProbe::look(TimePoint now, bool is_working) {
  if (last_look_ && now - *last_look_ < (is_working ? look_interval_working : look_interval_idle)) return std::nullopt;
  const double seconds = last_look_ ? to_seconds(now - *last_look_) : 1;
  last_look_ = now;

  Counters memory = read_columns(root_ / "proc/meminfo", 0, {1});
  const auto total = static_cast<double>(memory["MemTotal"]);
  Counters network = read_columns(root_ / "proc/net/dev", 0, {1, 9});
  network.erase("lo");
  const double runnable = std::strtod(read_text(root_ / "proc/loadavg").c_str(), nullptr);
  return LoadSeen{
      .cpu = runnable / static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)),
      .memory = total > 0 ? 1 - (static_cast<double>(memory["MemAvailable"]) / total) : 0,
      .disk = greatest_rise(disk_milliseconds_, read_columns(root_ / "proc/diskstats", 2, {12})) / 1000 / seconds,
      .network = greatest_rise(network_bytes_, std::move(network)) / seconds / full_link_bytes_per_second};
}

}  // namespace artel
