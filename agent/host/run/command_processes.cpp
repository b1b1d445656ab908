#include "agent/host/run/command_processes.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>

#include "agent/host/run/background.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/staging.hpp"
#include "lib/base/text.hpp"
#include "lib/io/loop.hpp"

namespace artel {
namespace {

/// A process that dies closes its socket first, and its status says more.
constexpr Duration time_to_die = 1s;

/// As poll takes it: until the first of these moments, any of which may never come.
int milliseconds_until(std::initializer_list<std::optional<TimePoint>> moments) {
  TimePoint first = TimePoint::max();
  for (const std::optional<TimePoint>& moment : moments) first = std::min(first, moment.value_or(first));
  if (first == TimePoint::max()) return -1;
  const std::int64_t count = std::chrono::ceil<std::chrono::milliseconds>(first - Loop::now()).count();
  return static_cast<int>(std::clamp<std::int64_t>(count, 0, std::numeric_limits<int>::max()));
}

}  // namespace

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

  void give_up() { next_look_.reset(); }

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

/// Follows the processes through one run.
class CommandProcesses::Watch {
 public:
  Watch(CommandProcesses& processes, const Command& command, const std::filesystem::path& folder, Capture& capture)
      : processes_(processes), command_(command), folder_(folder), capture_(capture) {
    if (command.timeout) deadline_ = Loop::now() + *command.timeout;
  }

  /// Waits for something to happen. None while the run goes on.
  std::optional<CommandEnd> turn() {
    const OutputPipes& pipes = processes_.pipes_;
    std::array<pollfd, 6> watches{{{processes_.alarms_.child_signals, POLLIN},
                                   {control_.descriptor(), POLLIN},
                                   {pipes.reader(OutputStream::out), POLLIN},
                                   {pipes.reader(OutputStream::err), POLLIN},
                                   socket_ ? socket_->watch() : pollfd{-1},
                                   {checkpoint_.descriptor(), POLLIN}}};
    const auto& [died, asked, wrote_out, wrote_err, spoke, saved] = watches;
    const bool is_overdue = deadline_ && Loop::now() >= *deadline_;  // Before the poll: an exit by then still counts.
    const int wait_ms = milliseconds_until({deadline_, dead_by_, processes_.memory_.next_look(), capture_.next_report(),
                                            background_.next_look(), checkpoint_.next_look()});
    checked(TEMP_FAILURE_RETRY(poll(watches.data(), watches.size(), wait_ms)), "wait for a command");

    const std::optional<int> status = died.revents != 0 ? take_deaths() : std::nullopt;
    if (std::optional<CommandEnd> end = winding_down_ ? see_it_stop(status, is_overdue)
                                        : socket_     ? hear(status, spoke.revents != 0)
                                                      : see_exit(status))
      return end;
    if (asked.revents != 0) control_.obey();
    if (wrote_out.revents != 0) capture_.read_some(pipes, OutputStream::out);
    if (wrote_err.revents != 0) capture_.read_some(pipes, OutputStream::err);
    capture_.report_if_due();
    checkpoint_.look();
    make_up_for_pauses();
    if (winding_down_) return check_memory();
    if (control_.is_winding_down()) return wind_down({.was_stopped = true});
    if (std::optional<CommandEnd> end = background_.look(is_overdue)) return end;
    if (is_overdue)
      return wind_down({.failure = Failure{.reason = "timed out after " + format_duration(*command_.timeout)},
                        .has_timed_out = true});
    return check_memory();
  }

 private:
  std::optional<int> take_deaths() {
    signalfd_siginfo signal;
    checked(static_cast<int>(read(processes_.alarms_.child_signals, &signal, sizeof signal)), "read a signal");
    return tree_.reap_dead();
  }

  void make_up_for_pauses() {
    const Duration pause = control_.time_paused() - std::exchange(time_paused_, control_.time_paused());
    if (pause == 0s) return;
    if (deadline_) *deadline_ += pause;
    if (background_.next_look()) background_.begin();
  }

  /// Gives a command that has a checkpoint its grace to save that, and then ends as given.
  std::optional<CommandEnd> wind_down(CommandEnd end) {
    if (command_.checkpoint.empty()) return end;
    checkpoint_.before_sigterm();
    terminate_descendants();
    winding_down_ = std::move(end);
    deadline_ = Loop::now() + command_.grace;
    dead_by_.reset();
    background_.give_up();
    return std::nullopt;
  }

  std::optional<CommandEnd> see_it_stop(std::optional<int> status, bool is_overdue) {
    const std::optional<WorkerSocket::Answer> answer = socket_ ? socket_->exchange() : std::nullopt;
    const bool has_answered_so = answer && answer->failure && answer->failure->exit_code == status_checkpointed;
    winding_down_->has_checkpointed |= has_answered_so || tree_.has_checkpointed() || status == 0;
    if (!answer && !tree_.is_gone() && !is_overdue) return std::nullopt;
    winding_down_->has_left_by_itself = answer || tree_.is_gone();
    winding_down_->has_checkpointed &= winding_down_->has_left_by_itself;  // What is killed may have been writing it.
    socket_.reset();
    return winding_down_;
  }

  std::optional<CommandEnd> see_exit(std::optional<int> status) {
    if (status && *status != 0) return CommandEnd{failure_in(*status)};
    if (tree_.is_gone()) return CommandEnd{};
    if (status) background_.begin();
    return std::nullopt;
  }

  std::optional<CommandEnd> hear(std::optional<int> status, bool has_spoken) {
    if (const auto answer = has_spoken || status ? socket_->exchange() : std::nullopt) {
      if (!command_.is_worker && !answer->refusal.empty()) throw PreloadRefused{answer->refusal};
      if (status) socket_.reset();
      return answer->failure ? CommandEnd{answer->failure} : accept_success();
    }
    if (socket_->was_ignored() && processes_.has_served_) throw WornOut{};
    const std::string_view process = command_.is_worker ? "its worker" : "the interpreter that preloads for it";
    if (status) {
      Failure failure = failure_in(*status);
      failure.reason = fmt::format("{} ended before it answered: {}", process, failure.reason);
      return CommandEnd{std::move(failure)};
    }
    if (socket_->is_closed() && !dead_by_) dead_by_ = Loop::now() + time_to_die;
    if (!dead_by_ || Loop::now() < *dead_by_) return std::nullopt;
    return CommandEnd{Failure{.reason = fmt::format("{} closed its socket before it answered", process)}};
  }

  std::optional<CommandEnd> accept_success() {
    if (command_.is_worker) {
      const std::string output = output_being_written(command_, folder_);
      if (output.empty()) return CommandEnd{};
      return CommandEnd{
          Failure{.reason = fmt::format("its worker answered while {} was open for writing; close it first",
                                        printable(output))}};
    }
    // What a forked script leaves running is waited for like that of any command, with its interpreter out of the way.
    if (socket_ && !tree_.leave_only_orphans()) return CommandEnd{};
    socket_.reset();
    return see_exit(0);
  }

  std::optional<CommandEnd> check_memory() {
    const std::optional<std::uint64_t> held = processes_.memory_.find_excess(Loop::now());
    if (!held) return std::nullopt;
    if (command_.is_worker && processes_.has_served_) throw WornOut{};
    return CommandEnd{Failure{.reason = fmt::format("went over its memory limit of {}, holding {}; raise its `memory`",
                                                    format_size(command_.memory), format_size(*held)),
                              .has_outgrown_its_memory = true}};
  }

  CommandProcesses& processes_;
  ProcessTree& tree_ = *processes_.tree_;
  std::optional<WorkerSocket>& socket_ = processes_.socket_;
  RunControl& control_ = processes_.alarms_.control;
  CheckpointWatch& checkpoint_ = processes_.alarms_.checkpoint;
  const Command& command_;
  const std::filesystem::path& folder_;
  Capture& capture_;
  BackgroundWait background_{command_, folder_, capture_};
  std::optional<TimePoint> deadline_;
  std::optional<TimePoint> dead_by_;
  Duration time_paused_ = control_.time_paused();
  std::optional<CommandEnd> winding_down_;
};

CommandProcesses::CommandProcesses(pid_t head, OutputPipes pipes, std::optional<WorkerSocket> socket,
                                   std::uint64_t memory, Alarms alarms)
    : pipes_(std::move(pipes)),
      tree_(std::in_place, head),
      socket_(std::move(socket)),
      alarms_(alarms),
      memory_(memory, Loop::now()) {}

CommandEnd CommandProcesses::run(const Command& command, const std::filesystem::path& folder, std::string request,
                                 Capture& capture) try {
  meter_.begin();
  if (socket_) socket_->ask(std::move(request));
  std::optional<CommandEnd> ending;
  for (Watch watch(*this, command, folder, capture); !ending;) ending = watch.turn();
  has_served_ = true;
  const std::uint64_t largest = tree_->take_largest();
  const std::uint64_t sampled = memory_.take_peak();
  socket_ && !ending->failure ? capture.drain(pipes_) : end(capture);
  ending->usage = meter_.end(tree_ ? std::optional(tree_->head()) : std::nullopt);
  ending->usage.peak_memory = sampled == 0 || largest > own_peak_memory() ? std::max(largest, sampled) : sampled;
  return std::move(*ending);
} catch (...) {
  end(capture);
  throw;
}

bool CommandProcesses::can_serve_again(const Command& command) {
  const TimePoint now = Loop::now();
  return socket_ && memory_.limit() == command.memory && socket_->is_quiet() && !tree_->reap_dead() &&
         !memory_.find_excess(now) && !leaks_.finds_a_leak(command.memory, now);
}

void CommandProcesses::end(Capture& capture) {
  if (!tree_) return;
  socket_.reset();
  tree_.reset();
  capture.drain(pipes_);
}

}  // namespace artel
