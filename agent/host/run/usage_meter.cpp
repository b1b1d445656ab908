#include "agent/host/run/usage_meter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "agent/host/probe/system_files.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

Descriptor open_counts(const std::string& path) { return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

/// From the first two lines of /proc/PID/io, which count what passed through pipes and sockets too.
RunUsage bytes_in(const Descriptor& counts) {
  std::array<char, 128> text{};
  constexpr std::size_t label_bytes = std::string_view("rchar: ").size();
  if (pread(counts.get(), text.data(), text.size() - 1, 0) <= 0) return {};
  char* rest = nullptr;
  const std::uint64_t read = std::strtoull(&text[label_bytes], &rest, 10);
  return {.read_bytes = read, .written_bytes = std::strtoull(rest + 1 + label_bytes, nullptr, 10)};
}

RunUsage operator+(const RunUsage& one, const RunUsage& other) {
  return {one.cpu + other.cpu, 0, one.read_bytes + other.read_bytes, one.written_bytes + other.written_bytes};
}

RunUsage operator-(const RunUsage& one, const RunUsage& other) {
  const auto less = [](auto whole, auto part) { return whole - std::min(whole, part); };
  return {less(one.cpu, other.cpu), 0, less(one.read_bytes, other.read_bytes),
          less(one.written_bytes, other.written_bytes)};
}

RunUsage usage_of_children() {
  static const Descriptor of_thread = open_counts("/proc/thread-self/io");
  static const Descriptor of_all = open_counts("/proc/self/io");
  const RunUsage own = bytes_in(of_thread);
  RunUsage usage = bytes_in(of_all) - own;
  rusage times{};
  getrusage(RUSAGE_CHILDREN, &times);
  for (const timeval& time : {times.ru_utime, times.ru_stime})
    usage.cpu += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  return usage;
}

RunUsage usage_of(pid_t process) {
  const std::string folder = fmt::format("/proc/{}", process);
  RunUsage usage = bytes_in(open_counts(folder + "/io"));
  usage.cpu = read_process_status(folder).value_or(ProcessStatus{}).cpu;
  return usage;
}

}  // namespace

void UsageMeter::begin() { of_children_ = usage_of_children(); }

RunUsage UsageMeter::end(std::optional<pid_t> survivor) {
  const RunUsage before = of_children_ + std::exchange(of_survivor_, survivor ? usage_of(*survivor) : RunUsage{});
  return usage_of_children() + of_survivor_ - before;
}

std::uint64_t own_peak_memory() {
  rusage own{};
  getrusage(RUSAGE_SELF, &own);
  return static_cast<std::uint64_t>(own.ru_maxrss) * 1024;
}

}  // namespace artel
