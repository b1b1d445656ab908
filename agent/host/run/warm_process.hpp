#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/host/probe/outside.hpp"
#include "agent/host/run/scratch.hpp"
#include "agent/host/run/supervisor.hpp"
#include "lib/store/store.hpp"
#include "lib/task/file/python_command.hpp"

namespace artel {

/// A keeper's worker or preloading interpreter, which it keeps from run to run. All those runs are of one rule.
class WarmProcess {
 public:
  WarmProcess(const Supervisor& supervisor, const Environment& environment, const Store& store,
              const std::filesystem::path& scratch);

  /// Starts a process if there is no fit one. Sets `named` back to what was there when that started, since it may have
  /// read those files then.
  CommandEnd run(const Command& command, const RunFolders& folders, std::vector<OutsideProbe::Named>& named,
                 Capture& capture);
  void end();

 private:
  bool can_serve(const Command& command);
  void start_worker(const Command& command);
  void start_interpreter(const Command& command, const PythonCommand& python, const RunFolders& folders);
  CommandEnd ask(const Command& command, const RunFolders& folders, std::string request,
                 std::vector<OutsideProbe::Named>& named, Capture& capture);

  const Supervisor& supervisor_;
  const Environment& environment_;
  const Store& store_;
  Scratch home_;
  Scratch tmp_;
  // What it was started with.
  std::vector<Input> shared_inputs_;
  std::vector<std::string> interpreter_;
  RunFolders folders_;
  std::optional<std::vector<OutsideProbe::Named>> named_at_start_;
  std::string refusal_;  // Why the modules cannot be preloaded.
  bool has_warned_ = false;
  std::unique_ptr<CommandProcesses> processes_;
};

}  // namespace artel
