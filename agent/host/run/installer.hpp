#pragma once

#include <filesystem>
#include <map>

#include "agent/host/run/supervisor.hpp"

namespace artel {

/// Thrown if a node cannot give a command its software.
struct NotInstalled {
  Failure failure;
};

/// Builds conda environments and pulls images, each once for all the keepers and agents of an account.
class Installer {
 public:
  Installer(const Supervisor& supervisor, RunControl& control, const Environment& environment,
            const std::filesystem::path& agent_folder);

  /// The command as it is to be started: with its environment's variables, or with its image as a file. Its inputs must
  /// be in their places, and no process may be running. Throws RunInterrupted too.
  Command prepare(Command command, const RunFolders& folders, Capture& capture);
  /// That would start no process.
  bool is_prepared(const Command& command, const RunFolders& folders) const;

 private:
  struct Step {
    std::string what;  // As in "build the environment".
    std::string script;
    std::vector<Variable> variables;
  };

  std::filesystem::path prefix_of(const Command& command, const RunFolders& folders) const;
  void activate(const std::filesystem::path& prefix, const RunFolders& folders, Capture& capture);
  void make_once(const std::filesystem::path& place, Step step, const RunFolders& folders, Capture& capture) const;
  void run(const Step& step, const RunFolders& folders, Capture& capture) const;

  const Supervisor& supervisor_;
  RunControl& control_;
  const Environment& environment_;
  std::filesystem::path cache_;
  std::map<std::filesystem::path, std::vector<Variable>> activated_;  // By prefix.
};

}  // namespace artel
