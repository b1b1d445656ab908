#pragma once

#include <cstddef>
#include <optional>

#include "agent/host/run/capture.hpp"
#include "agent/host/run/environment.hpp"
#include "agent/host/run/oom_score.hpp"
#include "agent/host/run/sandbox.hpp"
#include "agent/host/run/scratch.hpp"
#include "agent/node/effects.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/process.hpp"

namespace artel {

inline constexpr std::size_t stderr_tail_bytes_max = 4096;

/// Thrown through a run that is no longer wanted.
struct Interrupted {};

struct CommandEnd {
  std::optional<Failure> failure;
  std::string killed;         // The programs that it left running.
  bool is_cut_short = false;  // They may have had work to finish.
};

/// Runs commands one at a time. It takes charge of this process's children, SIGCHLD and PATH, so it needs a process of
/// its own with one thread.
class Supervisor {
 public:
  /// What a command prints goes out on the channel, and input on it ends the command.
  Supervisor(Channel& channel, const Environment& environment, std::optional<Sandbox> sandbox);

  /// Returns or throws Interrupted once all that the command started has ended.
  CommandEnd run(const Command& command, const RunFolders& folders);

 private:
  Spawned start(const Command& command, const RunFolders& folders, const Capture& capture) const;

  Channel& channel_;
  std::optional<Sandbox> sandbox_;
  Descriptor child_signals_;
  OomScore oom_score_;
  const Environment& environment_;
};

}  // namespace artel
