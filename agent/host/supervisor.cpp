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

/// Returns the command's wait status, or none if its time runs out.
std::optional<int> await(pid_t command, std::optional<Duration> timeout, int child_signals, int interruptions,
                         StderrTail& tail) {
  Family family(command);
  const TimePoint start = Loop::now();
  std::array<pollfd, 3> watches{{{child_signals, POLLIN}, {interruptions, POLLIN}, {tail.reader(), POLLIN}}};
  const auto& [died, interrupted, wrote] = watches;
  while (true) {
    std::int64_t wait_ms = -1;
    if (timeout) {
      wait_ms = std::chrono::ceil<std::chrono::milliseconds>(*timeout - (Loop::now() - start)).count();
      wait_ms = std::clamp<std::int64_t>(wait_ms, 0, std::numeric_limits<int>::max());
    }
    checked(TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), static_cast<int>(wait_ms))), "wait for a command");
    if (died.revents != 0) {
      signalfd_siginfo signal;
      checked(static_cast<int>(read(child_signals, &signal, sizeof signal)), "read a signal");
      if (const auto status = family.reap_dead()) return status;
    }
    if (interrupted.revents != 0) throw Interrupted{};
    if (wrote.revents != 0) tail.read_some();
    if (wait_ms == 0) return std::nullopt;
  }
}

Failure failure_to_start(const Command& command, int error) {
  const char* advice = error == E2BIG ? "; a command or a variable can take 128 KiB, so put it in a file" : "";
  return {.reason = fmt::format("cannot run {}: {}{}", shell_words(command).front(), std::strerror(error), advice),
          .exit_code = error == ENOENT ? status_not_found : status_not_runnable};
}

/// posix_spawnp looks for a program in the caller's PATH, and not in the one that it passes on.
Spawned spawn_from(const std::string& path, std::vector<std::string> words, Launch& launch) {
  setenv("PATH", path.c_str(), 1);
  launch.program = words.front();
  launch.arguments = std::move(words);
  return spawn(launch);
}

}  // namespace

Supervisor::Supervisor(int interruptions) : interruptions_(interruptions) {
  adopt_orphans();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC), "watch for children"));

  const char* path = std::getenv("PATH");
  own_path_ = path != nullptr ? path : usual_path;
  inherited_.push_back({"PATH", own_path_});
  if (const char* home = std::getenv("HOME")) inherited_.push_back({"HOME", home});
}

std::optional<Failure> Supervisor::run(const Command& command, const std::filesystem::path& folder) {
  StderrTail tail;
  const Spawned spawned = start(command, folder, tail.writer());
  if (spawned.error != 0) return failure_to_start(command, spawned.error);

  const std::optional<int> status = await(spawned.pid, command.timeout, child_signals_.get(), interruptions_, tail);
  if (status == 0) return std::nullopt;
  Failure failure{.stderr_tail = tail.finish()};
  failure.reason = status ? describe_wait_status(*status) : "timed out after " + format_duration(*command.timeout);
  if (status && WIFEXITED(*status)) failure.exit_code = WEXITSTATUS(*status);
  return failure;
}

Spawned Supervisor::start(const Command& command, const std::filesystem::path& folder, int errors) const {
  std::map<std::string_view, std::string_view> variables;
  for (const Variable& variable : inherited_) variables[variable.name] = variable.value;
  for (const Variable& variable : command.env) variables[variable.name] = variable.value;
  Launch launch{.folder = folder, .errors = errors};
  for (const auto& [name, value] : variables) launch.environment.push_back(fmt::format("{}={}", name, value));

  const std::string path(variables["PATH"]);
  if (std::vector<std::string> words = plain_words(command); !words.empty()) {
    if (const Spawned spawned = spawn_from(path, std::move(words), launch); spawned.error == 0) return spawned;
    // Nothing has run. The shell knows what to do with a script that has no #! line, and what to say of the rest.
  }
  return spawn_from(path + ':' + own_path_, shell_words(command), launch);
}

}  // namespace artel
