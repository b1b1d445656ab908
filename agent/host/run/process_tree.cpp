#include "agent/host/run/process_tree.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/orphans.hpp"
#include "lib/io/loop.hpp"
#include "lib/io/process.hpp"

namespace artel {
namespace {

/// False if no child has died by then.
bool await_a_death(TimePoint deadline) {
  const Duration left = std::max<Duration>(deadline - Loop::now(), 0s);
  const timespec limit{.tv_sec = left / 1s, .tv_nsec = left % 1s / 1ns};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return left > 0s && TEMP_FAILURE_RETRY(sigtimedwait(&signals, nullptr, &limit)) > 0;
}

bool is_dying(pid_t pid) {
  const std::optional<ProcessStatus> status = read_process_status("/proc/" + std::to_string(pid));
  return status && status->is_dying;
}

}  // namespace

void signal_descendants(std::initializer_list<int> signals) {
  for (const Descendant& process : list_descendants(getpid())) {
    for (const int signal : signals) kill(process.pid, signal);
  }
}

void terminate_descendants() {
  const TimePoint deadline = Loop::now() + time_to_terminate;
  for (const Descendant& process : list_descendants(getpid())) {
    // A dying parent that sleeps in `wait` would still reap a child that ended before it woke.
    while (is_dying(process.parent) && Loop::now() < deadline) std::this_thread::sleep_for(1ms);
    kill(process.pid, SIGTERM);
    kill(process.pid, SIGCONT);
  }
}

void stop_descendants() {
  constexpr int passes_max = 100;  // One that we may not signal could go on forking.
  std::set<pid_t> stopped;
  for (int pass = 0; pass < passes_max; ++pass) {
    const std::size_t before = stopped.size();
    for (const Descendant& process : list_descendants(getpid())) {
      if (stopped.insert(process.pid).second) kill(process.pid, SIGSTOP);
    }
    if (stopped.size() == before) return;
  }
}

ProcessTree::~ProcessTree() {
  if (childless_) return;
  signal_descendants({SIGTERM, SIGCONT});
  const TimePoint deadline = Loop::now() + time_to_terminate;
  do {
    reap_dead();
  } while (!childless_ && await_a_death(deadline));
  if (!childless_) end_children();
}

std::optional<int> ProcessTree::reap_dead() {
  std::optional<int> head_status;
  int status = 0;
  pid_t child = 0;
  rusage usage{};
  while ((child = wait4(-1, &status, WNOHANG, &usage)) > 0) {
    largest_ = std::max(largest_, static_cast<std::uint64_t>(usage.ru_maxrss) * 1024);
    if (child == head_) head_status = status;
    has_checkpointed_ = has_checkpointed_ || status == W_EXITCODE(status_checkpointed, 0);
  }
  childless_ = child < 0;
  return head_status;
}

bool ProcessTree::leave_only_orphans() {
  if (std::ranges::count(list_descendants(getpid()), getpid(), &Descendant::parent) < 2) return false;
  kill(head_, SIGKILL);
  reap(head_);
  reap_dead();
  return true;
}

}  // namespace artel
