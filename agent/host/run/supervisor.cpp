#include "agent/host/run/supervisor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "agent/host/run/containers.hpp"
#include "agent/host/run/diagnosis.hpp"
#include "agent/host/run/orphans.hpp"
#include "agent/host/run/shell.hpp"

namespace artel {
namespace {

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

Supervisor::Supervisor(RunControl& control, CheckpointWatch& checkpoint, const Environment& environment,
                       std::optional<Sandbox> sandbox)
    : control_(control), checkpoint_(checkpoint), sandbox_(std::move(sandbox)), environment_(environment) {
  adopt_orphans();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC), "watch for children"));
}

std::unique_ptr<CommandProcesses> Supervisor::start(const Command& command, const RunFolders& folders) const {
  OutputPipes pipes;
  std::optional<WorkerSocket> socket;
  const Descriptor its_end = command.is_worker ? socket.emplace().take_other_end() : Descriptor();
  const Spawned spawned = spawn_command(command, folders, pipes, its_end.get());
  if (spawned.error != 0) throw NotStarted{failure_to_start(command, spawned.error)};
  return std::make_unique<CommandProcesses>(spawned.pid, std::move(pipes), std::move(socket), command.memory,
                                            CommandProcesses::Alarms{child_signals_.get(), control_, checkpoint_});
}

CommandEnd Supervisor::run(const Command& command, const RunFolders& folders, Capture& capture) const {
  std::string request = command.is_worker ? request_for_worker(folders.work, variables_for(command, folders)) : "";
  const std::unique_ptr<CommandProcesses> processes = start(command, folders);
  CommandEnd end = processes->run(command, folders.work, std::move(request), capture);
  processes->end(capture);
  return end;
}

Variables Supervisor::variables_for(const Command& command, const RunFolders& folders) const {
  return environment_.of(command, folders.work, sandbox_ ? "/tmp" : folders.tmp);
}

Spawned Supervisor::spawn_command(const Command& command, const RunFolders& folders, const OutputPipes& pipes,
                                  int socket) const {
  Variables variables = variables_for(command, folders);
  if (socket >= 0) variables[worker_socket_variable] = std::to_string(channel_descriptor);
  Launch launch{.folder = folders.work,
                .output = {pipes.writer(OutputStream::out)},
                .errors = {pipes.writer(OutputStream::err)},
                .channel = socket};
  launch.environment.reserve(variables.size());
  for (const auto& [name, value] : variables) launch.environment.emplace_back(name).append("=").append(value);

  const OomScore::Raised first_to_go(oom_score_);
  if (command.software.is_container()) {
    put_in_container(launch, command, folders, environment_);
    return spawn(launch);
  }
  if (sandbox_) {
    launch.arguments = shell_words(command);
    return spawn_in(*sandbox_, launch, command.gpus > 0);
  }
  const std::string& path = variables.at("PATH");
  if (std::optional<PlainCommand> plain = as_plain(command, variables)) {
    if (!plain->output.empty()) launch.output = {.file = plain->output, .flags = O_WRONLY | O_CREAT | O_TRUNC};
    if (const Spawned spawned = spawn_from(path, std::move(plain->words), launch); spawned.error == 0) return spawned;
    launch.output = {pipes.writer(OutputStream::out)};
    // Nothing has run. The shell knows what to do with a script that has no #! line, and what to say of the rest.
  }
  return spawn_from(path + ':' + environment_.path(), shell_words(command), launch);
}

}  // namespace artel
