#include "agent/host/run/leak_guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/memory_guard.hpp"

namespace artel {
namespace {

// Beyond twice what it first held. Less would also replace a process that is filling a cache.
constexpr std::uint64_t leaked_bytes_max = std::uint64_t{1} << 30U;
constexpr std::uint64_t leaked_descriptors_max = 256;
constexpr std::uint64_t leaked_processes_max = 64;

// A look costs about as much as the shortest run.
constexpr Duration leak_look_interval = 100ms;
constexpr unsigned runs_per_leak_look = 64;

}  // namespace

bool LeakGuard::finds_a_leak(std::uint64_t memory, TimePoint now) {
  if (runs_++ % runs_per_leak_look != 0 && now < next_look_) return false;
  next_look_ = now + leak_look_interval;
  const Footprint held = measure();
  if (!first_) first_ = held;
  return held.bytes > std::max(memory, (2 * first_->bytes) + leaked_bytes_max) ||
         held.descriptors > (2 * first_->descriptors) + leaked_descriptors_max ||
         held.processes > (2 * first_->processes) + leaked_processes_max;
}

LeakGuard::Footprint LeakGuard::measure() {
  const std::vector<Descendant> processes = list_descendants(getpid());
  Footprint held{.bytes = memory_of(processes)};
  for (const Descendant& process : processes) {
    held.descriptors = std::max(held.descriptors, list_names(fmt::format("/proc/{}/fd", process.pid)).size());
    ++held.processes;
  }
  return held;
}

}  // namespace artel
