#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/host/run/capture.hpp"
#include "agent/host/run/command_processes.hpp"
#include "agent/host/run/environment.hpp"
#include "agent/host/run/oom_score.hpp"
#include "agent/host/run/sandbox.hpp"

namespace artel {

/// Thrown if a command's shell cannot be started.
struct NotStarted {
  Failure failure;
};

/// Starts commands, one at a time. It takes charge of this process's children, SIGCHLD and PATH, so it needs a process
/// of its own with one thread.
class Supervisor {
 public:
  Supervisor(RunControl& control, CheckpointWatch& checkpoint, const Environment& environment,
             std::optional<Sandbox> sandbox);

  /// A worker is given its socket. The processes of the command before must be gone.
  std::unique_ptr<CommandProcesses> start(const Command& command, const RunFolders& folders) const;
  /// A run that has its processes to itself. Returns or throws RunInterrupted once all of them have ended.
  CommandEnd run(const Command& command, const RunFolders& folders, Capture& capture) const;

 private:
  Variables variables_for(const Command& command, const RunFolders& folders) const;
  Spawned spawn_command(const Command& command, const RunFolders& folders, const OutputPipes& pipes, int socket) const;

  RunControl& control_;
  CheckpointWatch& checkpoint_;
  std::optional<Sandbox> sandbox_;
  Descriptor child_signals_;
  OomScore oom_score_;
  const Environment& environment_;
};

}  // namespace artel
