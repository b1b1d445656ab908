#include "agent/host/supervisor.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <map>

#include "agent/host/memory_guard.hpp"
#include "agent/host/shell.hpp"
#include "lib/base/text.hpp"
#include "lib/net/loop.hpp"

namespace artel {
namespace {

// As a shell reports them.
constexpr int status_not_runnable = 126;
constexpr int status_not_found = 127;

constexpr const char* usual_path = "/usr/local/bin:/usr/bin:/bin";

/// A command and its descendants, none of which outlives this object.
class Family {
 public:
  explicit Family(pid_t head) : head_(head) {}
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family() {
    if (!childless_) end_children();
  }

  /// Returns the command's wait status, if it is among the dead.
  std::optional<int> reap_dead() {
    std::optional<int> head_status;
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child == head_) head_status = status;
    }
    childless_ = child < 0;
    return head_status;
  }

 private:
  pid_t head_;
  bool childless_ = false;
};

/// As poll takes it: until the first of these moments, any of which may never come.
int milliseconds_until(std::initializer_list<std::optional<TimePoint>> moments) {
  TimePoint first = TimePoint::max();
  for (const std::optional<TimePoint>& moment : moments) first = std::min(first, moment.value_or(first));
  if (first == TimePoint::max()) return -1;
  const std::int64_t count = std::chrono::ceil<std::chrono::milliseconds>(first - Loop::now()).count();
  return static_cast<int>(std::clamp<std::int64_t>(count, 0, std::numeric_limits<int>::max()));
}

std::optional<Failure> failure_in(int wait_status) {
  if (wait_status == 0) return std::nullopt;
  Failure failure{.reason = describe_wait_status(wait_status)};
  if (WIFEXITED(wait_status)) failure.exit_code = WEXITSTATUS(wait_status);
  return failure;
}

/// Until the command ends or passes one of its limits.
std::optional<Failure> await(pid_t head, const Command& command, int child_signals, int interruptions,
                             Capture& capture) {
  Family family(head);
  const TimePoint start = Loop::now();
  const auto deadline = command.timeout ? std::optional(start + *command.timeout) : std::nullopt;
  MemoryGuard memory(command.memory, start);
  std::array<pollfd, 4> watches{{{child_signals, POLLIN},
                                 {interruptions, POLLIN},
                                 {capture.reader(Outlet::out), POLLIN},
                                 {capture.reader(Outlet::err), POLLIN}}};
  const auto& [died, interrupted, wrote_out, wrote_err] = watches;
  while (true) {
    const bool is_overdue = deadline && Loop::now() >= *deadline;  // Before the poll: an exit by then still counts.
    const int wait_ms = milliseconds_until({deadline, memory.next_look(), capture.next_report()});
    checked(TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), wait_ms)), "wait for a command");
    if (died.revents != 0) {
      signalfd_siginfo signal;
      checked(static_cast<int>(read(child_signals, &signal, sizeof signal)), "read a signal");
      if (const auto status = family.reap_dead()) return failure_in(*status);
    }
    if (interrupted.revents != 0) throw Interrupted{};
    if (wrote_out.revents != 0) capture.read_some(Outlet::out);
    if (wrote_err.revents != 0) capture.read_some(Outlet::err);
    capture.report_if_due();
    if (is_overdue) return Failure{.reason = "timed out after " + format_duration(*command.timeout)};
    if (const auto held = memory.find_excess(Loop::now())) {
      return Failure{.reason = fmt::format("went over its memory limit of {}, holding {}; raise its `memory`",
                                           format_size(command.memory), format_size(*held))};
    }
  }
}

Failure failure_to_start(const Command& command, int error) {
  const std::string reason = fmt::format("cannot run {}: {}", shell_words(command).front(), describe_errno(error));
  if (error == E2BIG) return {.reason = reason + "; a command or a variable can take 128 KiB, so put it in a file"};
  return {.reason = reason, .exit_code = error == ENOENT ? status_not_found : status_not_runnable};
}

/// posix_spawnp looks for a program in the caller's PATH, and not in the one that it passes on.
Spawned spawn_from(const std::string& path, std::vector<std::string> words, Launch& launch) {
  setenv("PATH", path.c_str(), 1);
  launch.program = words.front();
  launch.arguments = std::move(words);
  return spawn(launch);
}

}  // namespace

bool is_lack_of_the_node(const Failure& failure) {
  if (failure.exit_code == status_not_runnable || failure.exit_code == status_not_found) return true;
  // These exit with 1: the loader over a library that is too old, and bubblewrap over a missing shell.
  const std::string& said = failure.stderr_tail;
  return failure.exit_code == 1 &&
         (said.find("' not found (required by ") != std::string::npos || said.starts_with("bwrap: execvp "));
}

Supervisor::Supervisor(Channel& channel, std::optional<Sandbox> sandbox)
    : channel_(channel), sandbox_(std::move(sandbox)) {
  adopt_orphans();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC), "watch for children"));

  const char* path = std::getenv("PATH");
  own_path_ = path != nullptr ? path : usual_path;
  inherited_.push_back({"PATH", own_path_});
  if (const char* home = sandbox_ ? "/tmp" : std::getenv("HOME")) inherited_.push_back({"HOME", home});
  // It decides which GPU an index means.
  if (const char* order = std::getenv("CUDA_DEVICE_ORDER")) inherited_.push_back({"CUDA_DEVICE_ORDER", order});
}

std::optional<Failure> Supervisor::run(const Command& command, const std::filesystem::path& folder) {
  Capture capture(channel_);
  const Spawned spawned = start(command, folder, capture);
  if (spawned.error != 0) return failure_to_start(command, spawned.error);

  std::optional<Failure> failure;
  try {
    failure = await(spawned.pid, command, child_signals_.get(), channel_.descriptor(), capture);
  } catch (const Interrupted&) {
    capture.finish();
    throw;
  }
  capture.finish();
  if (failure) failure->stderr_tail = capture.last(Outlet::err, stderr_tail_bytes_max);
  return failure;
}

Spawned Supervisor::start(const Command& command, const std::filesystem::path& folder, const Capture& capture) const {
  std::map<std::string_view, std::string_view> variables;
  for (const Variable& variable : inherited_) variables[variable.name] = variable.value;
  for (const Variable& variable : command.env) variables[variable.name] = variable.value;
  Launch launch{.folder = folder, .output = capture.writer(Outlet::out), .errors = capture.writer(Outlet::err)};
  for (const auto& [name, value] : variables) launch.environment.push_back(fmt::format("{}={}", name, value));

  const OomScore::Raised first_to_go(oom_score_);
  if (sandbox_) {
    launch.arguments = shell_words(command);
    return spawn_in(*sandbox_, launch, command.gpus > 0);
  }
  const std::string path(variables["PATH"]);
  if (std::vector<std::string> words = plain_words(command); !words.empty()) {
    if (const Spawned spawned = spawn_from(path, std::move(words), launch); spawned.error == 0) return spawned;
    // Nothing has run. The shell knows what to do with a script that has no #! line, and what to say of the rest.
  }
  return spawn_from(path + ':' + own_path_, shell_words(command), launch);
}

}  // namespace artel
