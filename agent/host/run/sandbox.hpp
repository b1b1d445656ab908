#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/host/run/scratch.hpp"
#include "agent/node/effects.hpp"
#include "lib/io/process.hpp"

namespace artel {

/// How to run commands under bubblewrap: with no network, and a view of little but the installed software.
struct Sandbox {
  std::string program;
  std::vector<std::string> view;     // Its options that lay out what every command sees.
  std::vector<std::string> shown;    // The real folders in that view...
  std::vector<std::string> secrets;  // ...those inside them that it hides...
  std::vector<std::string> covered;  // ...and the places where it does so, each with a tmpfs.

  ARTEL_FIELDS(program, view, shown, secrets, covered)
};

struct SandboxPlaces {
  std::vector<std::filesystem::path> shown;  // Read-only, beside the system's folders.
  std::filesystem::path dir;                 // The agent's. It must exist.
  std::filesystem::path pool_file;           // Its whole folder is hidden, as other keys tend to lie there.
  std::filesystem::path machine_root;
};

/// Tries it out too. Throws InputError if bubblewrap is missing or does not work.
Sandbox make_sandbox(const SandboxPlaces& places);

/// Divides an empty folder into a command's /tmp, its /dev/shm and the folder that it runs in.
RunFolders prepare_sandbox(const std::filesystem::path& empty);

/// As `spawn`, of `launch.arguments`. `launch.folder` is one that `prepare_sandbox` returned.
Spawned spawn_in(const Sandbox& sandbox, const Launch& launch, bool with_gpus);

/// Whether a command can see this file of the machine.
bool shows(const Sandbox& sandbox, const std::filesystem::path& file);

/// Following the path from the folder leaves it, if only by a detour. A path that is merely missing does not.
bool leads_out(const std::filesystem::path& folder, const std::filesystem::path& path);

/// Outputs are collected from outside, where a link could lead to what is hidden. Throws Error if one leaves `folder`.
void refuse_links_out(const Command& command, const std::filesystem::path& folder);

}  // namespace artel
