// A keeper is a child of the agent that does one whole run after another, with blocking calls. As the ancestor of all
// that a command starts, it can end every bit of that, even once the agent has been killed.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <exception>

#include "agent/host/daemon.hpp"
#include "agent/host/probe/machine.hpp"
#include "agent/host/probe/outside.hpp"
#include "agent/host/run/channel.hpp"
#include "agent/host/run/containers.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/installer.hpp"
#include "agent/host/run/orphans.hpp"
#include "agent/host/run/remains.hpp"
#include "agent/host/run/scratch.hpp"
#include "agent/host/run/staging.hpp"
#include "agent/host/run/supervisor.hpp"
#include "agent/host/run/warm_process.hpp"
#include "lib/base/text.hpp"
#include "lib/io/log.hpp"
#include "lib/io/loop.hpp"
#include "lib/io/process.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

/// While it copies files, a keeper looks this often whether the run is still wanted.
constexpr Duration interruption_delay_max = 20ms;

/// Slurm signals a command just before its agent, which forgives a failure only once it has been signalled itself.
constexpr std::chrono::milliseconds signal_lag_max = 1s;
constexpr int shell_status_of_sigterm = 128 + SIGTERM;
constexpr int shell_status_of_sigkill = 128 + SIGKILL;

bool was_terminated(const Failure& failure) {
  return failure.exit_code == shell_status_of_sigterm || failure.reason.ends_with(describe_wait_status(SIGTERM));
}

/// Unable if the errno tells of a machine in trouble, and not of a file that a command left unreadable.
RunOutcome outcome_of_errno(int code) {
  constexpr std::array codes{EIO, EROFS, ESTALE, EUCLEAN, ENOTCONN, ETIMEDOUT, EMFILE, ENFILE, ENOMEM, EAGAIN};
  return std::ranges::count(codes, code) > 0 ? RunOutcome::unable : RunOutcome::failed;
}

RunEnded ending(RunOutcome outcome, std::string reason) {
  return {.outcome = outcome, .failure = {.reason = std::move(reason)}};
}

RunEnded ending_in(Failure failure) {
  const RunOutcome outcome = is_lack_of_the_node(failure) ? RunOutcome::unable : RunOutcome::failed;
  return {.outcome = outcome, .failure = std::move(failure)};
}

class Keeper {
 public:
  Keeper(KeeperChannel& channel, const KeeperConfig& config)
      : channel_(channel),
        store_(config.store, [this] { heed_the_agent(); }),
        scratch_(config.scratch),
        tmp_(tmp_of(config.scratch)),
        spares_(spares_of(config.scratch)),
        copies_(config.idle_copies),
        written_folders_{store_.partials(), store_.path_of({}).parent_path(),
                         std::filesystem::path(config.scratch).parent_path()},
        is_sandboxed_(config.sandbox),
        environment_(config.passed_variables, is_sandboxed_, config.secrets),
        outside_(environment_, config.sandbox),
        supervisor_(control_, checkpoint_, environment_, config.sandbox),
        warm_process_(supervisor_, environment_, store_, config.scratch),
        agent_folder_(config.store) {}

  /// Until the agent is gone.
  void serve() {
    while (const std::optional<KeeperRequest> request = channel_.await_request()) {
      const auto* command = std::get_if<Command>(&*request);
      if (command == nullptr) continue;
      last_checked_ = Loop::now();
      control_.begin();
      Capture capture(channel_, mask_);
      folder_.clear();
      RunEnded ended = attempt(*command, capture);
      checkpoint_.end();
      if (ended.outcome != RunOutcome::succeeded) warm_process_.end();
      capture.finish();
      if (ended.outcome == RunOutcome::failed || ended.outcome == RunOutcome::unable) review_failure(*command, ended);
      ended.duration = control_.time_running();
      if (was_terminated(ended.failure)) control_.has_request_within(signal_lag_max);
      // Before the answer, since the next run may go to another keeper.
      ended.outcome == RunOutcome::disk_full ? copies_.give_up() : copies_.salvage(*command);
      channel_.send(ended);
      keep_spares(*command, ended);
      clear_folders();
    }
  }

 private:
  void review_failure(const Command& command, RunEnded& ended) const {
    ended.failure.reason = mask_.masked(std::move(ended.failure.reason));  // A worker may have given it.
    if (command.keeps_remains && !folder_.empty())
      ended.failure.remains = store_remains(command, folder_, mask_, store_);
    blame_the_disk_if_broken(ended);
  }

  void keep_spares(const Command& command, const RunEnded& ended) try {
    command.warm&& ended.outcome == RunOutcome::succeeded ? spares_.salvage(command, scratch_.take()) : spares_.clear();
  } catch (const std::runtime_error&) {
    spares_.clear();  // The next run will meet the same trouble, and report it.
  }

  void clear_folders() {
    scratch_.clear();
    tmp_.clear();
  }

  RunEnded attempt(const Command& command, Capture& capture) {
    try {
      return run(command, capture);
    } catch (const WornOut&) {
      spares_.clear();
      clear_folders();
      return attempt(command, capture);
    } catch (const NotStarted& error) {
      return ending_in(error.failure);
    } catch (NotInstalled& error) {
      error.failure.stderr_tail = capture.stderr_tail(stderr_tail_bytes_max);
      return {.outcome = RunOutcome::unable, .failure = std::move(error.failure)};
    } catch (const RunInterrupted&) {
      return {.outcome = RunOutcome::stopped};
    } catch (const DiskFull&) {
      return {.outcome = RunOutcome::disk_full};
    } catch (const BadInput& error) {
      return ending(RunOutcome::failed, error.what());
    } catch (const std::runtime_error& error) {
      return ending(RunOutcome::unable, error.what());
    }
  }

  RunEnded run(const Command& command, Capture& capture) {
    if (channel_.has_input()) control_.obey();  // It came in the same read as the command.
    if (const std::string* path = outside_.lacked_by(command))
      return ending(RunOutcome::unable, fmt::format("its input {} is not there, or cannot be read", *path));
    const RunFolders folders =
        is_sandboxed_ ? prepare_sandbox(scratch_.take()) : RunFolders{scratch_.take(), tmp_.take()};
    if (std::vector<Digest> lost = stage(command, store_, folders.work, command.warm ? &spares_ : nullptr, &copies_);
        !lost.empty()) {
      return {.outcome = RunOutcome::input_lost, .lost = std::move(lost)};
    }
    std::vector<OutsideProbe::Named> named = outside_.before(command);
    if (control_.is_winding_down()) throw RunInterrupted{};
    CommandEnd end = command.software ? carry_out(with_its_software(command, folders, capture), folders, named, capture)
                                      : carry_out(command, folders, named, capture);
    const RunUsage usage = end.usage;
    RunEnded ended = end.failure || end.was_stopped ? end_unfinished(command, folders, std::move(end), capture)
                                                    : end_finished(command, folders, std::move(end), named);
    ended.usage = usage;
    return ended;
  }

  Command with_its_software(const Command& command, const RunFolders& folders, Capture& capture) {
    if (installer_.is_prepared(command, folders)) return installer_.prepare(command, folders, capture);
    warm_process_.end();
    Command prepared = installer_.prepare(command, folders, capture);
    control_.restart_clock();
    return prepared;
  }

  CommandEnd carry_out(const Command& command, const RunFolders& folders, std::vector<OutsideProbe::Named>& named,
                       Capture& capture) {
    folder_ = folders.work;
    checkpoint_.begin(command, folders);
    if (command.warm) return warm_process_.run(command, folders, named, capture);
    const ContainerGuard container(command, folders, environment_, agent_folder_);
    CommandEnd end = supervisor_.run(command, folders, capture);
    if (!end.failure || !command.software.is_container()) return end;
    // An engine's daemon, and not this process, holds such a container to its memory.
    end.failure->has_outgrown_its_memory |= command.memory > 0 && end.failure->exit_code == shell_status_of_sigkill;
    end.failure->stderr_tail = capture.stderr_tail(stderr_tail_bytes_max);
    if (is_failure_of_the_engine(command, *end.failure))
      throw NotInstalled{{"cannot start its container: " + end.failure->reason, end.failure->exit_code}};
    return end;
  }

  RunEnded end_finished(const Command& command, const RunFolders& folders, CommandEnd end,
                        const std::vector<OutsideProbe::Named>& named) {
    RunEnded ended = store_outputs(command, folders);
    if (ended.outcome == RunOutcome::succeeded) outside_.after(named, ended);
    ended.warning = std::move(end.warning);
    if (end.killed.empty()) return ended;
    if (!end.is_cut_short) {
      ended.warning = fmt::format("it left {} running, which was killed", end.killed);
      return ended;
    }
    ended.outside += unique_hash();  // Its outputs may not be whole.
    ended.warning = fmt::format(
        "it left {} unfinished in the background, which was killed; if that writes an output, end the command with "
        "`wait`, and otherwise `kill` it, so that the run can be reused",
        end.killed);
    return ended;
  }

  RunEnded end_unfinished(const Command& command, const RunFolders& folders, CommandEnd end, Capture& capture) {
    const bool asks_to_go_on = end.failure && end.failure->exit_code == status_checkpointed;
    // The sandbox hides how a process ended whose shell has died before it.
    const bool may_have_saved = is_sandboxed_ && end.has_left_by_itself && checkpoint_.was_closed_at_sigterm();
    const bool has_progressed = checkpoint_.save_last(end.has_checkpointed || asks_to_go_on || may_have_saved);
    if (end.was_stopped) return {.outcome = RunOutcome::stopped};
    if (asks_to_go_on && has_progressed) return {.outcome = RunOutcome::checkpointed};

    Failure failure = std::move(*end.failure);
    failure.clears_its_node = end.has_timed_out && has_progressed;
    if (command.checkpoint.empty()) {
      if (asks_to_go_on)
        failure.reason += " (if that means that it has saved its state, name the file in `checkpoint`)";
    } else if (!has_progressed && (asks_to_go_on || end.has_timed_out)) {
      failure.reason += fmt::format(", and it has saved no new state in {}", printable(command.checkpoint));
    }
    failure.stderr_tail = capture.stderr_tail(stderr_tail_bytes_max);
    diagnose(failure, command, folders.work);
    return ending_in(std::move(failure));
  }

  /// Trouble with the outputs is the command's doing, unless its errno says otherwise.
  RunEnded store_outputs(const Command& command, const RunFolders& folders) const {
    try {
      if (is_sandboxed_) refuse_links_out(command, folders.work);
      return collect(command, store_, folders);
    } catch (const DiskFull&) {
      throw;
    } catch (const FileError& error) {
      return ending(outcome_of_errno(error.code()), error.what());
    } catch (const std::filesystem::filesystem_error& error) {
      return ending(outcome_of_errno(error.code().value()), error.what());
    } catch (const Error& error) {
      return ending(RunOutcome::failed, error.what());
    }
  }

  /// A command cannot tell us that it failed for want of a disk to write to, so we try one ourselves.
  void blame_the_disk_if_broken(RunEnded& ended) const {
    for (const std::filesystem::path& folder : written_folders_) {
      const int error = try_writing(folder);
      if (error == 0) continue;
      const std::string reason =
          fmt::format("cannot write in '{}': {}", printable(folder.native()), describe_errno(error));
      ended = ending(error == ENOSPC || error == EDQUOT ? RunOutcome::disk_full : RunOutcome::unable, reason);
      return;
    }
  }

  void heed_the_agent() {
    const TimePoint now = Loop::now();
    if (now - last_checked_ < interruption_delay_max) return;
    last_checked_ = now;
    if (control_.has_request_within(0ms)) control_.obey();
  }

  KeeperChannel& channel_;
  RunControl control_{channel_};
  Store store_;
  Scratch scratch_;
  Scratch tmp_;
  Spares spares_;
  StagedCopies copies_;
  std::array<std::filesystem::path, 3> written_folders_;
  bool is_sandboxed_;
  CheckpointWatch checkpoint_{store_, channel_, control_, is_sandboxed_};
  Environment environment_;
  OutsideProbe outside_;
  Supervisor supervisor_;
  WarmProcess warm_process_;
  std::filesystem::path agent_folder_;
  Installer installer_{supervisor_, control_, environment_, agent_folder_};
  SecretMask mask_{environment_.secrets()};
  std::filesystem::path folder_;  // Of the present run, once its command has started.
  TimePoint last_checked_;
};

/// A signal meant for everything that the agent runs must not take the keeper before it has tidied up. Nor must
/// a closed pipe, a file too large or a broken lease.
void block_requests_to_end() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ, SIGIO}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void limit_open_files(rlim_t count) {
  rlimit limit{};
  checked(getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  limit.rlim_cur = count;
  checked(setrlimit(RLIMIT_NOFILE, &limit), "limit open files");
}

}  // namespace

int run_keeper() {
  block_requests_to_end();
  prctl(PR_SET_NAME, "artel-keeper");
  try {
    KeeperChannel channel{Descriptor(channel_descriptor)};
    const std::optional<KeeperRequest> request = channel.await_request();
    const KeeperConfig* config = request ? std::get_if<KeeperConfig>(&*request) : nullptr;
    if (config == nullptr) throw InputError("only an agent can start a keeper; see `artel agent --help`");
    limit_open_files(config->open_files);
    mark_descendants(config->store);
    Keeper(channel, *config).serve();
    return 0;
  } catch (const std::exception& error) {
    log(LogLevel::warning, error.what());
    return 2;
  }
}

}  // namespace artel
