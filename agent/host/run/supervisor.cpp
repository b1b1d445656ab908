#include "agent/host/run/supervisor.hpp"

#include <fmt/format.h>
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

#include "agent/host/run/background.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/memory_guard.hpp"
#include "agent/host/run/orphans.hpp"
#include "agent/host/run/shell.hpp"
#include "lib/base/text.hpp"
#include "lib/io/loop.hpp"

namespace artel {
namespace {

/// A command and its descendants, none of which outlives this object.
class ProcessTree {
 public:
  explicit ProcessTree(pid_t head) : head_(head) {}
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() {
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

  bool is_gone() const { return childless_; }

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

Failure failure_in(int wait_status) {
  Failure failure{.reason = describe_wait_status(wait_status)};
  if (WIFEXITED(wait_status)) failure.exit_code = WEXITSTATUS(wait_status);
  return failure;
}

/// Waits for what a command that has succeeded left running, and says so in its log.
class BackgroundWait {
 public:
  BackgroundWait(const Command& command, const std::filesystem::path& folder, Capture& capture)
      : command_(command), folder_(folder), capture_(capture) {}

  std::optional<TimePoint> next_look() const { return next_look_; }
  void begin() {
    judge_.emplace(Loop::now());
    next_look_ = Loop::now() + BackgroundJudge::interval;
  }

  /// Looks if that is due, or if the run's time is up. None while the wait goes on.
  std::optional<CommandEnd> look(bool is_overdue) {
    if (!judge_ || (Loop::now() < next_look_ && !is_overdue)) return std::nullopt;
    if (!probe_) probe_.emplace(folder_, command_.outputs);
    const BackgroundSample sample = probe_->sample();
    const Verdict verdict = judge_->judge(sample, Loop::now());
    next_look_ = Loop::now() + BackgroundJudge::interval;
    const std::string programs = printable(fmt::to_string(fmt::join(sample.programs, ", ")).substr(0, names_bytes_max));
    if (verdict == Verdict::stalled) {
      return CommandEnd{
          Failure{.reason = fmt::format("it left {} open in the background ({}), idle for {}; end the command with "
                                        "`wait`, or `kill` what it started",
                                        printable(sample.open_output), programs,
                                        format_duration(BackgroundJudge::filter_idle_time_max))}};
    }
    if (verdict == Verdict::writing || (verdict == Verdict::unclear && !is_overdue)) return std::nullopt;
    capture_.remark("ended what the command left running: " + programs);
    return CommandEnd{.killed = programs, .is_cut_short = verdict != Verdict::daemons};
  }

 private:
  using Verdict = BackgroundJudge::Verdict;
  static constexpr std::size_t names_bytes_max = 200;

  const Command& command_;
  const std::filesystem::path& folder_;
  Capture& capture_;
  std::optional<BackgroundJudge> judge_;
  std::optional<BackgroundProbe> probe_;
  std::optional<TimePoint> next_look_;
};

/// Until the command ends or passes one of its limits.
CommandEnd await(pid_t head, const Command& command, const std::filesystem::path& folder, int child_signals,
                 int interruptions, Capture& capture) {
  ProcessTree tree(head);
  BackgroundWait background(command, folder, capture);
  const TimePoint start = Loop::now();
  const auto deadline = command.timeout ? std::optional(start + *command.timeout) : std::nullopt;
  MemoryGuard memory(command.memory, start);
  std::array<pollfd, 4> watches{{{child_signals, POLLIN},
                                 {interruptions, POLLIN},
                                 {capture.reader(OutputStream::out), POLLIN},
                                 {capture.reader(OutputStream::err), POLLIN}}};
  const auto& [died, interrupted, wrote_out, wrote_err] = watches;
  while (true) {
    const bool is_overdue = deadline && Loop::now() >= *deadline;  // Before the poll: an exit by then still counts.
    const int wait_ms =
        milliseconds_until({deadline, memory.next_look(), capture.next_report(), background.next_look()});
    checked(TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), wait_ms)), "wait for a command");
    if (died.revents != 0) {
      signalfd_siginfo signal;
      checked(static_cast<int>(read(child_signals, &signal, sizeof signal)), "read a signal");
      const std::optional<int> status = tree.reap_dead();
      if (status && *status != 0) return {failure_in(*status)};
      if (tree.is_gone()) return {};
      if (status) background.begin();
    }
    if (interrupted.revents != 0) throw Interrupted{};
    if (wrote_out.revents != 0) capture.read_some(OutputStream::out);
    if (wrote_err.revents != 0) capture.read_some(OutputStream::err);
    capture.report_if_due();
    if (const std::optional<CommandEnd> end = background.look(is_overdue)) return *end;
    if (is_overdue) return {Failure{.reason = "timed out after " + format_duration(*command.timeout)}};
    if (const auto held = memory.find_excess(Loop::now())) {
      return {Failure{.reason = fmt::format("went over its memory limit of {}, holding {}; raise its `memory`",
                                            format_size(command.memory), format_size(*held))}};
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

Supervisor::Supervisor(Channel& channel, const Environment& environment, std::optional<Sandbox> sandbox)
    : channel_(channel), sandbox_(std::move(sandbox)), environment_(environment) {
  adopt_orphans();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC), "watch for children"));
}

CommandEnd Supervisor::run(const Command& command, const RunFolders& folders) {
  Capture capture(channel_);
  const Spawned spawned = start(command, folders, capture);
  if (spawned.error != 0) return {failure_to_start(command, spawned.error)};

  CommandEnd end;
  try {
    end = await(spawned.pid, command, folders.work, child_signals_.get(), channel_.descriptor(), capture);
  } catch (const Interrupted&) {
    capture.finish();
    throw;
  }
  capture.finish();
  if (end.failure) end.failure->stderr_tail = capture.stderr_tail(stderr_tail_bytes_max);
  return end;
}

Spawned Supervisor::start(const Command& command, const RunFolders& folders, const Capture& capture) const {
  const Variables variables = environment_.of(command, folders.work, sandbox_ ? "/tmp" : folders.tmp);
  Launch launch{.folder = folders.work,
                .output = {capture.writer(OutputStream::out)},
                .errors = {capture.writer(OutputStream::err)}};
  launch.environment.reserve(variables.size());
  for (const auto& [name, value] : variables) launch.environment.emplace_back(name).append("=").append(value);

  const OomScore::Raised first_to_go(oom_score_);
  if (sandbox_) {
    launch.arguments = shell_words(command);
    return spawn_in(*sandbox_, launch, command.gpus > 0);
  }
  const std::string& path = variables.at("PATH");
  if (std::optional<PlainCommand> plain = as_plain(command, variables)) {
    if (!plain->output.empty()) launch.output = {.file = plain->output, .flags = O_WRONLY | O_CREAT | O_TRUNC};
    if (const Spawned spawned = spawn_from(path, std::move(plain->words), launch); spawned.error == 0) return spawned;
    launch.output = {capture.writer(OutputStream::out)};
    // Nothing has run. The shell knows what to do with a script that has no #! line, and what to say of the rest.
  }
  return spawn_from(path + ':' + environment_.path(), shell_words(command), launch);
}

}  // namespace artel
