#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/host/run/capture.hpp"
#include "agent/host/run/checkpoint_watch.hpp"
#include "agent/host/run/leak_guard.hpp"
#include "agent/host/run/memory_guard.hpp"
#include "agent/host/run/process_tree.hpp"
#include "agent/host/run/run_control.hpp"
#include "agent/host/run/usage_meter.hpp"
#include "agent/host/run/worker_socket.hpp"

namespace artel {

/// Thrown through a run that suffers from what earlier runs did to its process. It is to begin again in a new one.
struct WornOut {};

/// Thrown through a run if the interpreter finds that its modules cannot be preloaded.
struct PreloadRefused {
  std::string reason;
};

struct CommandEnd {
  std::optional<Failure> failure;
  std::string killed;         // The programs that it left running.
  bool is_cut_short = false;  // They may have had work to finish.
  std::string warning;
  bool has_checkpointed = false;  // It has said that its state is saved.
  bool has_timed_out = false;
  bool has_left_by_itself = false;  // After SIGTERM, and within its grace.
  bool was_stopped = false;         // At the agent's request, so how it ended says nothing of it.
  RunUsage usage;
};

/// A command that has been started, and all that descends from it. With a socket, it serves one run after another.
class CommandProcesses {
 public:
  /// What else is heeded during a run.
  struct Alarms {
    int child_signals;
    RunControl& control;
    CheckpointWatch& checkpoint;
  };

  CommandProcesses(pid_t head, OutputPipes pipes, std::optional<WorkerSocket> socket, std::uint64_t memory,
                   Alarms alarms);

  /// Until the command ends, answers the request or passes one of its limits. The processes end unless it has answered
  /// with success.
  CommandEnd run(const Command& command, const std::filesystem::path& folder, std::string request, Capture& capture);
  /// Call it once before each run but the first.
  bool can_serve_again(const Command& command);
  void end(Capture& capture);

 private:
  class Watch;

  OutputPipes pipes_;
  std::optional<ProcessTree> tree_;
  std::optional<WorkerSocket> socket_;  // After the tree, so that a worker is hung up on before it is signalled.
  Alarms alarms_;
  MemoryGuard memory_;
  LeakGuard leaks_;
  UsageMeter meter_;
  bool has_served_ = false;
};

}  // namespace artel
