#include "agent/host/probe/machine.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "agent/host/probe/cgroups.hpp"
#include "agent/host/probe/system_files.hpp"
#include "lib/base/random.hpp"
#include "lib/base/time.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

constexpr int probe_repeats = 5;
constexpr int probe_steps = 400'000;
constexpr Duration probe_time_at_speed_one = 1470us;

/// Each step waits for the one before and touches no memory, so neither caches nor a sibling hyperthread matter.
Duration time_probe() {
  volatile std::uint64_t kept = 1;
  const auto start = thread_cpu_time();
  std::uint64_t value = kept;
  for (int step = 0; step < probe_steps; ++step) value = scramble(value);
  kept = value;
  return std::chrono::ceil<Duration>(thread_cpu_time() - start);
}

/// A cluster need not confine its jobs with cgroups.
std::optional<std::uint64_t> memory_of_slurm_job() {
  const auto number_in = [](const char* name) { return to_number(own_variable(name)).value_or(0); };
  std::uint64_t mebibytes = number_in("SLURM_MEM_PER_NODE");
  if (mebibytes == 0) mebibytes = number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE");
  return mebibytes > 0 ? std::optional(mebibytes << 20U) : std::nullopt;
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  checked(gethostname(name.data(), name.size()), "read the host's name");
  return name.data();
}

std::uint32_t count_cores(const std::filesystem::path& root) {
  std::array<cpu_set_t, 8> cores{};  // One set holds 1,024, and Linux allows 8,192.
  checked(sched_getaffinity(0, sizeof cores, cores.data()), "count the cores");
  return std::min<std::uint64_t>(CPU_COUNT_S(sizeof cores, cores.data()), read_cgroup_limits(root).cores);
}

std::uint64_t memory_bytes(const std::filesystem::path& root) {
  const std::uint64_t installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min({installed, read_cgroup_limits(root).memory, memory_of_slurm_job().value_or(installed)});
}

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

double measure_speed() {
  Duration best = Duration::max();
  for (int repeat = 0; repeat < probe_repeats; ++repeat) best = std::min(best, time_probe());
  // A clock that ticks too coarsely to see the probe says nothing about speed.
  if (best == Duration::zero()) return 1;
  // In tenths, so that equal machines mostly read exactly alike.
  return std::max(0.1, std::round(10 * to_seconds(probe_time_at_speed_one) / to_seconds(best)) / 10);
}

int try_writing(const std::filesystem::path& folder) {
  std::string name = folder / "probe-XXXXXX";
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) return errno;
  unlink(name.c_str());

  std::error_code error;
  if (std::filesystem::space(folder, error).available < room_bytes_min) return ENOSPC;
  if (error) return error.value();
  const std::string bytes(std::size_t{64} * 1024, 'x');
  const ssize_t written = write(file.get(), bytes.data(), bytes.size());
  if (written < 0) return errno;
  return written == std::ssize(bytes) ? 0 : ENOSPC;
}

}  // namespace artel
