#include "agent/host/supervisor.hpp"

#include <fcntl.h>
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
#include <cstring>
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

/// A pipe of which only the end is kept. We hold it open for writing too, so that a command's exit wakes us just once.
class StderrTail {
 public:
  StderrTail() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
  }

  int reader() const { return reader_.get(); }
  int writer() const { return writer_.get(); }

  bool read_some() {
    std::array<char, std::size_t{64} * 1024> buffer;
    const ssize_t count = read(reader(), buffer.data(), buffer.size());
    if (count <= 0) return false;
    text_.append(buffer.data(), count);
    if (text_.size() > stderr_tail_bytes_max) text_.erase(0, text_.size() - stderr_tail_bytes_max);
    return true;
  }

  std::string finish() {
    fcntl(reader(), F_SETFL, O_NONBLOCK);
    while (read_some()) {
    }
    return std::move(text_);
  }

 private:
  Descriptor reader_;
  Descriptor writer_;
  std::string text_;
};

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

/// As poll takes it: until the earlier of two moments, either of which may never come.
int milliseconds_until(std::optional<TimePoint> one, std::optional<TimePoint> other) {
  if (!one && !other) return -1;
  const TimePoint first = std::min(one.value_or(TimePoint::max()), other.value_or(TimePoint::max()));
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
                             StderrTail& tail) {
  Family family(head);
  const TimePoint start = Loop::now();
  const auto deadline = command.timeout ? std::optional(start + *command.timeout) : std::nullopt;
  MemoryGuard memory(command.memory, start);
  std::array<pollfd, 3> watches{{{child_signals, POLLIN}, {interruptions, POLLIN}, {tail.reader(), POLLIN}}};
  const auto& [died, interrupted, wrote] = watches;
  while (true) {
    const bool is_overdue = deadline && Loop::now() >= *deadline;  // Before the poll: an exit by then still counts.
    const int wait_ms = milliseconds_until(deadline, memory.next_look());
    checked(TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), wait_ms)), "wait for a command");
    if (died.revents != 0) {
      signalfd_siginfo signal;
      checked(static_cast<int>(read(child_signals, &signal, sizeof signal)), "read a signal");
      if (const auto status = family.reap_dead()) return failure_in(*status);
    }
    if (interrupted.revents != 0) throw Interrupted{};
    if (wrote.revents != 0) tail.read_some();
    if (is_overdue) return Failure{.reason = "timed out after " + format_duration(*command.timeout)};
    if (const auto held = memory.find_excess(Loop::now())) {
      return Failure{.reason = fmt::format("went over its memory limit of {}, holding {}; raise its `memory`",
                                           format_size(command.memory), format_size(*held))};
    }
  }
}

Failure failure_to_start(const Command& command, int error) {
  const std::string reason = fmt::format("cannot run {}: {}", shell_words(command).front(), std::strerror(error));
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

Supervisor::Supervisor(int interruptions, std::optional<Sandbox> sandbox)
    : interruptions_(interruptions), sandbox_(std::move(sandbox)) {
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
  StderrTail tail;
  const Spawned spawned = start(command, folder, tail.writer());
  if (spawned.error != 0) return failure_to_start(command, spawned.error);

  std::optional<Failure> failure = await(spawned.pid, command, child_signals_.get(), interruptions_, tail);
  if (failure) failure->stderr_tail = tail.finish();
  return failure;
}

Spawned Supervisor::start(const Command& command, const std::filesystem::path& folder, int errors) const {
  std::map<std::string_view, std::string_view> variables;
  for (const Variable& variable : inherited_) variables[variable.name] = variable.value;
  for (const Variable& variable : command.env) variables[variable.name] = variable.value;
  Launch launch{.folder = folder, .errors = errors};
  for (const auto& [name, value] : variables) launch.environment.push_back(fmt::format("{}={}", name, value));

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
