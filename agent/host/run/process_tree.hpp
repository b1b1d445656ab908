#pragma once

#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>

#include "lib/base/time.hpp"

namespace artel {

/// Between SIGTERM and SIGKILL. It fits into the margin that an agent keeps before its time limit.
inline constexpr Duration time_to_terminate = 1s;

/// With it, a command says that it has saved its state, and wants to be started again.
inline constexpr int status_checkpointed = 85;

void signal_descendants(std::initializer_list<int> signals);

/// Sends SIGTERM so that a parent that dies of it leaves its children's exit statuses to this process.
void terminate_descendants();

/// Also those that are forked meanwhile.
void stop_descendants();

/// A command and its descendants, none of which outlives this object. They must be all that this process has, and
/// SIGCHLD must be blocked.
class ProcessTree {
 public:
  explicit ProcessTree(pid_t head) : head_(head) {}
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  /// Returns the command's wait status, if it is among the dead.
  std::optional<int> reap_dead();
  bool is_gone() const { return childless_; }
  /// One of the dead has said so. It need not be the command, for a shell dies of the signal that its child heeds.
  bool has_checkpointed() const { return has_checkpointed_; }
  pid_t head() const { return head_; }
  /// The most memory that any one of the dead had held, since the last call.
  std::uint64_t take_largest() { return std::exchange(largest_, 0); }
  /// If some process has lost its parent, kills and reaps the command alone, and returns true.
  bool leave_only_orphans();

 private:
  pid_t head_;
  std::uint64_t largest_ = 0;
  bool childless_ = false;
  bool has_checkpointed_ = false;
};

}  // namespace artel
