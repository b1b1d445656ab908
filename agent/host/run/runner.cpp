#include "agent/host/run/runner.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "agent/host/daemon.hpp"
#include "agent/host/probe/machine.hpp"
#include "agent/host/run/containers.hpp"
#include "agent/host/run/orphans.hpp"
#include "agent/host/run/scratch.hpp"
#include "lib/base/error.hpp"
#include "lib/io/process.hpp"
#include "lib/net/crypto.hpp"

namespace artel {
namespace {

/// Random, since those of an earlier agent are still being removed.
std::string new_folder_name() { return fmt::format("{:016x}", random_number()); }

}  // namespace

std::uint64_t open_files_limit() {
  rlimit limit{};
  checked(getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  return limit.rlim_cur;
}

Runner::Runner(Loop& loop, Options options, std::function<void(RunId, Printed)> on_printed,
               std::function<void(CheckpointSaved)> on_saved, std::function<void(RunEnded)> on_ended)
    : loop_(loop),
      options_(std::move(options)),
      on_printed_(std::move(on_printed)),
      on_saved_(std::move(on_saved)),
      on_ended_(std::move(on_ended)),
      idle_copies_(scratch_in(options_.dir) / (new_folder_name() + "-copies")),
      cleanup_worker_(loop) {
  adopt_orphans();
  end_orphans(options_.dir);
  cleanup_worker_.submit([this] { remove_abandoned_containers(options_.dir); });
  std::error_code none_yet;
  for (const auto& old : std::filesystem::directory_iterator(scratch_in(options_.dir), none_yet)) {
    cleanup_worker_.submit([folder = old.path()] { remove_scratch(folder); });
  }
  start_keeper();
}

Runner::~Runner() {
  for (auto& [pid, keeper] : keepers_) {
    loop_.unwatch(keeper.channel.descriptor());
    shutdown(keeper.channel.descriptor(), SHUT_RDWR);
    kill(pid, SIGCONT);
  }
  for (const auto& [pid, keeper] : keepers_) reap(pid);
  cleanup_worker_.submit([this] { end_adopted_children(); });  // A keeper may have died unnoticed.
  cleanup_worker_.submit([this] { remove_tree(idle_copies_); });
}

void Runner::start(StartRun start) try {
  Command& command = start.command;
  // Outputs are collected from outside the sandbox, which is safe only once nothing runs inside.
  if (options_.sandbox) command.warm.reset();
  if (command.warm && command.stages_once) {
    std::erase_if(command.inputs,
                  [&](const Input& input) { return std::ranges::count(command.warm->inputs, input) > 0; });
  }
  const std::string devices = gpus_.allocate(start.run, command.gpus);
  Keeper& keeper = take_keeper(start, devices);
  keeper.run = start.run;
  keeper.started = Loop::now();
  keeper.stopping = false;
  keeper.memory = command.memory;
  memory_of_runs_ += keeper.memory;
  warm_.on_started(keeper.pid, start, devices);
  end_keepers(warm_.make_room(devices, memory_of_runs_));
  command.env.push_back({gpus_variable, devices});
  if (command.warm) command.warm->env.push_back({gpus_variable, devices});
  send(keeper, std::move(command));
} catch (const Error& error) {
  const RunEnded ended{.run = start.run, .outcome = RunOutcome::unable, .failure = {.reason = error.what()}};
  loop_.defer([this, ended] { answer(ended); });
}

Runner::Keeper& Runner::take_keeper(const StartRun& start, const std::string& devices) {
  if (const std::optional<pid_t> warm = warm_.find(start, devices)) return keepers_.at(*warm);
  if (idle_.empty()) start_keeper();
  Keeper& keeper = *idle_.front();
  idle_.pop_front();
  return keeper;
}

/// Each ends its process and removes its folders, and then dies.
void Runner::end_keepers(const std::vector<pid_t>& idle) {
  for (const pid_t pid : idle) {
    shutdown(keepers_.at(pid).channel.descriptor(), SHUT_WR);
    kill(pid, SIGCONT);
  }
}

void Runner::stop(const StopRun& stop) {
  for (auto& [pid, keeper] : keepers_) {
    if (keeper.run != stop.run || std::exchange(keeper.stopping, keeper.stopping || !stop.is_graceful)) continue;
    send(keeper, Interrupt{stop.is_graceful});
    kill(pid, SIGCONT);  // The command may have stopped its parent.
  }
}

void Runner::pause(bool paused) {
  for (auto& [pid, keeper] : keepers_) {
    if (keeper.run) send(keeper, Pause{paused});
  }
}

void Runner::remove_copies() {
  cleanup_worker_.submit([this] { IdleCopies(idle_copies_).remove_all(); });
}

void Runner::remove_copies_of(std::vector<Digest> digests) {
  cleanup_worker_.submit([this, digests = std::move(digests)] {
    const IdleCopies copies(idle_copies_);
    if (std::error_code absent; !std::filesystem::exists(idle_copies_, absent)) return;
    has_room(idle_copies_) ? copies.remove(digests) : copies.remove_all();
  });
}

void Runner::start_keeper() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket for a keeper");
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  checked(fcntl(ours.get(), F_SETFL, O_NONBLOCK), "set up a socket for a keeper");

  const std::scoped_lock lock(keepers_mutex_);
  const auto [pid, error] = spawn({.program = options_.keeper_program,
                                   .arguments = {"artel", std::string(keeper_argument)},
                                   .environment = own_environment(),
                                   .leads = Launch::Leads::session,
                                   .channel = theirs.get()});
  if (error != 0) throw Error(fmt::format("cannot start a keeper process: {}", describe_errno(error)));

  Keeper started{pid, KeeperChannel(std::move(ours)), scratch_in(options_.dir) / new_folder_name()};
  Keeper& keeper = keepers_.emplace(pid, std::move(started)).first->second;
  idle_.push_back(&keeper);
  listen_to(keeper);
  send(keeper, KeeperConfig{options_.dir, keeper.scratch, options_.open_files, options_.sandbox,
                            options_.passed_variables, idle_copies_, options_.secrets});
}

void Runner::send(Keeper& keeper, const KeeperRequest& request) {
  keeper.channel.send(request);
  if (!keeper.channel.has_unsent()) return;
  // No answer can come before the keeper has read all this.
  loop_.unwatch(keeper.channel.descriptor());
  loop_.watch_writable(keeper.channel.descriptor(), [this, &keeper] { on_writable(keeper); });
}

void Runner::listen_to(Keeper& keeper) {
  loop_.watch(keeper.channel.descriptor(), [this, &keeper] { on_readable(keeper); });
}

void Runner::on_writable(Keeper& keeper) {
  keeper.channel.flush();
  if (keeper.channel.has_unsent()) return;
  loop_.unwatch(keeper.channel.descriptor());
  listen_to(keeper);
}

void Runner::on_readable(Keeper& keeper) {
  if (!keeper.channel.receive()) return on_death(keeper);
  while (std::optional<RunReport> report = keeper.channel.take_report()) {
    ARTEL_ASSERT(keeper.run);
    if (auto* printed = std::get_if<Printed>(&*report)) {
      on_printed_(*keeper.run, std::move(*printed));
      continue;
    }
    if (auto* saved = std::get_if<CheckpointSaved>(&*report)) {
      saved->run = *keeper.run;
      on_saved_(*saved);
      continue;
    }
    auto& ended = std::get<RunEnded>(*report);
    ended.run = *std::exchange(keeper.run, std::nullopt);
    memory_of_runs_ -= std::exchange(keeper.memory, 0);
    const WarmKeepers::Fate fate = warm_.on_ended(keeper.pid, ended.outcome == RunOutcome::succeeded);
    if (fate == WarmKeepers::Fate::cold) idle_.push_back(&keeper);
    if (fate == WarmKeepers::Fate::to_end) end_keepers({keeper.pid});
    answer(std::move(ended));
  }
}

void Runner::on_death(Keeper& keeper) {
  loop_.unwatch(keeper.channel.descriptor());
  std::erase(idle_, &keeper);
  warm_.forget(keeper.pid);
  memory_of_runs_ -= keeper.memory;
  const auto clean_up = [this, pid = keeper.pid, scratch = keeper.scratch] {
    const int status = reap(pid);
    end_adopted_children();
    remove_abandoned_containers(options_.dir);
    remove_scratch(scratch);
    return status;
  };
  const auto report = [this, run = keeper.run, started = keeper.started, stopping = keeper.stopping](int status) {
    if (!run) return;
    answer(
        {.run = *run,
         .outcome = stopping ? RunOutcome::stopped : RunOutcome::unable,
         .duration = Loop::now() - started,
         .failure = {.reason = "its keeper, the process that watched over it, died: " + describe_wait_status(status)}});
  };
  cleanup_worker_.compute(clean_up, report);
  const std::scoped_lock lock(keepers_mutex_);
  keepers_.erase(keepers_.find(keeper.pid));
}

void Runner::answer(RunEnded ended) {
  gpus_.release(ended.run);
  on_ended_(std::move(ended));
}

void Runner::end_adopted_children() {
  end_children([this](pid_t child) {
    const std::scoped_lock lock(keepers_mutex_);
    // A child in our own session was there before us, as in `artel agent 2> >(logger)`.
    return keepers_.contains(child) || getsid(child) == getsid(0);
  });
}

}  // namespace artel
