#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "agent/host/probe/gpus.hpp"
#include "agent/host/run/channel.hpp"
#include "agent/host/run/idle_copies.hpp"
#include "agent/host/run/warm_keepers.hpp"
#include "agent/node/effects.hpp"
#include "lib/io/loop.hpp"
#include "lib/io/worker.hpp"

namespace artel {

/// This process's soft limit on open files.
std::uint64_t open_files_limit();

/// Carries out StartRun and StopRun through keepers, as many as there are runs at once and warm processes. A silent run
/// costs the loop one write and one read. Should a keeper die, its orphans fall to this process, and the runner ends
/// them.
class Runner {
 public:
  struct Options {
    std::filesystem::path dir;                      // Absolute, and under a StoreLock.
    std::uint64_t open_files = open_files_limit();  // For the commands.
    std::string keeper_program = "/proc/self/exe";
    std::vector<std::string> gpus;  // As CUDA names them.
    std::optional<Sandbox> sandbox;
    std::vector<std::string> passed_variables;
    Resources offered;
    std::vector<std::string> secrets;
  };

  /// Clears away the processes and scratch folders of earlier agents. The handlers are called from the loop.
  Runner(Loop& loop, Options options, std::function<void(RunId, Printed)> on_printed,
         std::function<void(CheckpointSaved)> on_saved, std::function<void(RunEnded)> on_ended);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  /// Ends every run, unanswered, and waits until its processes and its folder are gone.
  ~Runner();

  void start(StartRun start);
  void stop(const StopRun& stop);
  void pause(bool paused);
  void end(const EndWarmProcesses& whose) { end_keepers(warm_.dismiss(whose)); }
  /// The copies of inputs that wait for a run...
  void remove_copies();
  /// ...or only those of these files, unless the disk is full.
  void remove_copies_of(std::vector<Digest> digests);
  void add_gpu(const std::string& name) { gpus_.add(name); }

 private:
  struct Keeper {
    pid_t pid;
    KeeperChannel channel;
    std::filesystem::path scratch;
    std::optional<RunId> run;
    TimePoint started;
    bool stopping = false;
    std::uint64_t memory = 0;  // That its run may hold.
  };

  Keeper& take_keeper(const StartRun& start, const std::string& devices);
  void start_keeper();
  void end_keepers(const std::vector<pid_t>& idle);
  void send(Keeper& keeper, const KeeperRequest& request);
  void listen_to(Keeper& keeper);
  void on_writable(Keeper& keeper);
  void on_readable(Keeper& keeper);
  void on_death(Keeper& keeper);
  void end_adopted_children();
  void answer(RunEnded ended);

  Loop& loop_;
  Options options_;
  std::function<void(RunId, Printed)> on_printed_;
  std::function<void(CheckpointSaved)> on_saved_;
  std::function<void(RunEnded)> on_ended_;
  GpuAllocator gpus_{options_.gpus};
  std::mutex keepers_mutex_;  // The cleanup worker reads `keepers_`, so the loop changes it only under this.
  std::map<pid_t, Keeper> keepers_;
  std::deque<Keeper*> idle_;  // With no warm process. The longest idle first: it has surely cleared its folder.
  WarmKeepers warm_{options_.offered};
  std::uint64_t memory_of_runs_ = 0;
  std::filesystem::path idle_copies_;
  Worker cleanup_worker_;
};

}  // namespace artel
