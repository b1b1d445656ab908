#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// What an agent can find out about its node.
namespace artel {

std::string host_name();

/// Those that this process may run on.
std::uint32_t count_cores();

std::uint64_t memory_bytes();

/// Of one core, where a 2 GHz Xeon is about 1. It takes some milliseconds, and other load does not sway it.
double measure_speed();

/// With less than this free, a disk counts as full.
inline constexpr std::uint64_t room_bytes_min = std::uint64_t{4} << 20U;

/// Whether the folder's disk has that much free and takes a real write, which a quota can refuse all the same.
bool has_room(const std::filesystem::path& folder);

}  // namespace artel
