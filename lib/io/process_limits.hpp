#pragma once

#include <cstdint>
#include <functional>
#include <thread>

// ZeroMQ aborts or spins once the process runs out of descriptors or threads. These fail first, and name the limit.
namespace artel {

/// What any of Artel's processes needs before its first peer, with room for a few.
inline constexpr std::uint64_t descriptors_min = 64;

/// The hard limit on open files.
std::uint64_t descriptors_allowed();
/// Throws Error if that is lower.
void require_descriptors(std::uint64_t needed);
void raise_descriptor_limit();

/// Throws Error unless so many more can run at once.
void require_threads(std::size_t needed);
/// Throws Error.
std::jthread start_thread(std::function<void()> work);

}  // namespace artel
