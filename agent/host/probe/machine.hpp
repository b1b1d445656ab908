#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

// What an agent can find out about its node.
namespace artel {

std::string host_name();

// What this process's affinity and cgroups allow. `root` holds proc/ and sys/.
std::uint32_t count_cores(const std::filesystem::path& root = "/");
std::uint64_t memory_bytes(const std::filesystem::path& root = "/");

std::chrono::nanoseconds thread_cpu_time();

/// Of one core, where a 2 GHz Xeon is about 1. It takes some milliseconds, and other load does not sway it.
double measure_speed();

/// With less than this free, a disk counts as full.
inline constexpr std::uint64_t room_bytes_min = std::uint64_t{4} << 20U;

/// Zero if the folder's disk has that much free and takes a real write, which a quota can refuse all the same.
/// Otherwise an errno.
int try_writing(const std::filesystem::path& folder);
inline bool has_room(const std::filesystem::path& folder) { return try_writing(folder) == 0; }

}  // namespace artel
