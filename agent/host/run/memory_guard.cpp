#include "agent/host/run/memory_guard.hpp"

#include <fmt/core.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/system_files.hpp"

namespace artel {
namespace {

/// Looks at a huge tree are spaced out, so that they take no more than one part in this many of a core.
constexpr int rest_per_look = 50;
/// With no limit, looks serve only to find the peak. Each then waits as long as the run has lasted, up to this.
constexpr Duration unlimited_interval_max = 1s;
/// Shared pages are costly to add up, so that is done only where it could raise the peak by one part in so many.
constexpr std::uint64_t peak_precision = 32;

/// Adds up lines such as "RssAnon:   12 kB". None if one is missing.
std::optional<std::uint64_t> sum_of(pid_t pid, const char* file, std::initializer_list<std::string_view> keys) {
  const std::string text = read_text(fmt::format("/proc/{}/{}", pid, file));
  std::uint64_t bytes = 0;
  for (const std::string_view key : keys) {
    const std::size_t at = text.find(fmt::format("\n{}:", key));
    if (at == std::string::npos) return std::nullopt;
    bytes += std::strtoull(&text[at + key.size() + 2], nullptr, 10) * 1024;
  }
  return bytes;
}

// Neither measure counts mapped files, which the kernel can drop at any time.

/// Quick, and too high where processes share pages.
std::uint64_t all_pages_of(const Descendant& process) {
  if (const auto held = sum_of(process.pid, "status", {"RssAnon", "RssShmem", "VmSwap"})) return *held;
  return sum_of(process.pid, "status", {"VmRSS"}).value_or(0);  // Some kernels, such as gVisor, tell no more.
}

/// Splits each page among those that share it, for which the kernel has to walk them all.
std::uint64_t share_of(const Descendant& process) {
  const bool is_between_vfork_and_exec = syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0;
  if (is_between_vfork_and_exec) return 0;
  const auto share = sum_of(process.pid, "smaps_rollup", {"Pss_Anon", "Pss_Shmem", "SwapPss"});
  return share ? *share : all_pages_of(process);  // A process can forbid the closer look.
}

std::uint64_t total(const std::vector<Descendant>& processes, std::uint64_t (*measure)(const Descendant&)) {
  std::uint64_t bytes = 0;
  for (const Descendant& process : processes) bytes += measure(process);
  return bytes;
}

}  // namespace

std::uint64_t memory_of(const std::vector<Descendant>& processes) { return total(processes, all_pages_of); }

std::optional<std::uint64_t> MemoryGuard::find_excess(TimePoint now) {
  if (now < next_look_) return std::nullopt;
  const auto before = thread_cpu_time();
  const std::vector<Descendant> processes = list_descendants(getpid());
  const bool may_share_pages = processes.size() > 1;
  std::uint64_t held = memory_of(processes);
  const auto is_excess = [&] { return limit_ > 0 && held > limit_; };
  if (is_excess() || (may_share_pages && held > peak_ + (peak_ / peak_precision))) {
    held = total(processes, share_of);
    // Shares grow while they are being added up, if a sharer exits.
    if (is_excess()) held = total(list_descendants(getpid()), share_of);
    peak_ = std::max(peak_, held);
  } else if (!may_share_pages) {
    peak_ = std::max(peak_, held);
  }
  const Duration interval =
      limit_ > 0 ? interval_min : std::clamp<Duration>(now - start_, interval_min, unlimited_interval_max);
  next_look_ = now + std::max(interval, rest_per_look * std::chrono::ceil<Duration>(thread_cpu_time() - before));
  return is_excess() ? std::optional(held) : std::nullopt;
}

}  // namespace artel
