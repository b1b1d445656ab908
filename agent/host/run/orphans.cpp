#include "agent/host/run/orphans.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <set>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/random.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/process.hpp"

namespace artel {
namespace {

/// Between 2^62 and 2^63, far from any limit that somebody would set.
std::optional<rlim_t> mark_of(const std::filesystem::path& dir) {
  struct stat status{};
  if (stat(dir.c_str(), &status) != 0) return std::nullopt;
  return scramble(scramble(status.st_dev) + status.st_ino) >> 2U | rlim_t{1} << 62U;
}

bool has_mark(pid_t pid, rlim_t mark) {
  rlimit limit{};
  return prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0 && limit.rlim_cur == mark;
}

void kill_if_marked(pid_t pid, rlim_t mark) {
  // Opened before the look, the descriptor cannot come to mean a later process with the same id.
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!has_mark(pid, mark)) return;
  process ? syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) : kill(pid, SIGKILL);
}

}  // namespace

void adopt_orphans() { checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"); }

void end_children(const std::function<bool(pid_t)>& is_spared) {
  const pid_t self = getpid();
  std::vector<pid_t> killed;
  do {
    killed.clear();
    // A child stays listed until it is reaped. So while any descendant lives, this finds at least one.
    for (const ProcessStatus& child : list_processes()) {
      if (child.parent != self || (is_spared && is_spared(child.pid))) continue;
      // A group dies in one step, so nothing in it can fork its way out.
      if (child.group > 1 && child.group != getpgrp()) kill(-child.group, SIGKILL);
      if (kill(child.pid, SIGKILL) == 0) killed.push_back(child.pid);
    }
    for (const pid_t child : killed) reap(child);
  } while (!killed.empty());
}

void mark_descendants(const std::filesystem::path& dir) {
  const std::optional<rlim_t> mark = mark_of(dir);
  rlimit limit{};
  if (!mark || getrlimit(RLIMIT_LOCKS, &limit) != 0) return;
  limit.rlim_cur = *mark;
  setrlimit(RLIMIT_LOCKS, &limit);
}

void end_orphans(const std::filesystem::path& dir) {
  const std::optional<rlim_t> mark = mark_of(dir);
  if (!mark) return;
  // A process that has been killed forks no more, so a scan that finds nobody new is the last.
  std::set<pid_t> seen{getpid()};
  for (std::size_t before = 0; std::exchange(before, seen.size()) != seen.size();) {
    for (const std::filesystem::path& entry : list_folder("/proc")) {
      const auto pid = static_cast<pid_t>(to_number(entry.filename().native()).value_or(0));
      if (pid != 0 && has_mark(pid, *mark) && seen.insert(pid).second) kill_if_marked(pid, *mark);
    }
  }
}

}  // namespace artel
