#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/community/effects.hpp"
#include "agent/host/capture.hpp"
#include "agent/host/oom_score.hpp"
#include "agent/host/process.hpp"
#include "agent/host/sandbox.hpp"
#include "lib/net/descriptor.hpp"

namespace artel {

inline constexpr std::size_t stderr_tail_bytes_max = 4096;

/// Thrown through a run that is no longer wanted.
struct Interrupted {};

/// Whether a program or library is missing here, or cannot be executed, so that another node might do better.
bool is_lack_of_the_node(const Failure& failure);

/// Runs commands one at a time. It takes charge of this process's children, SIGCHLD and PATH, so it needs a process of
/// its own with one thread.
class Supervisor {
 public:
  /// What a command prints goes out on the channel, and input on it ends the command.
  Supervisor(Channel& channel, std::optional<Sandbox> sandbox);

  /// Says how the command failed, if it did, or throws Interrupted. Either way, all that it started has ended.
  std::optional<Failure> run(const Command& command, const std::filesystem::path& folder);

 private:
  Spawned start(const Command& command, const std::filesystem::path& folder, const Capture& capture) const;

  Channel& channel_;
  std::optional<Sandbox> sandbox_;
  Descriptor child_signals_;
  OomScore oom_score_;
  std::vector<Variable> inherited_;
  std::string own_path_;
};

}  // namespace artel
