#pragma once

#include <filesystem>

#include "agent/host/run/environment.hpp"
#include "agent/host/run/sandbox.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/process.hpp"
#include "lib/journal/entry.hpp"

namespace artel {

/// The value of `--mount`, which all three engines read as CSV.
std::string mount_option(const std::string& source, const std::string& destination, bool is_read_only);

/// Fills in the program, the arguments and the variables that start a command in its container, where its folder has
/// the same path. A local image goes to Apptainer, and any other to Podman or Docker. No value is on the command line.
void put_in_container(Launch& launch, const Command& command, const RunFolders& folders,
                      const Environment& environment);

/// Whether it was the engine that failed, and not the command.
bool is_failure_of_the_engine(const Command& command, const Failure& failure);

/// A container of Podman or Docker does not descend from the process that starts it, so it has to be removed by name.
/// This does that as it ends, and leaves a record for `remove_abandoned_containers` in case it cannot.
class ContainerGuard {
 public:
  /// Does nothing for any other command.
  ContainerGuard(const Command& command, const RunFolders& folders, const Environment& environment,
                 const std::filesystem::path& agent_folder);
  ContainerGuard(const ContainerGuard&) = delete;
  ContainerGuard& operator=(const ContainerGuard&) = delete;
  ~ContainerGuard();

 private:
  const Environment& environment_;
  std::filesystem::path record_;
  Descriptor lock_;
};

/// Those whose keepers have died. It blocks.
void remove_abandoned_containers(const std::filesystem::path& agent_folder);

}  // namespace artel
