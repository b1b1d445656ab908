#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace artel {

/// The programs on this process's PATH that build environments and run containers. Each is empty if there is none.
struct Engines {
  std::filesystem::path conda;      // micromamba, mamba or conda.
  std::filesystem::path apptainer;  // Or Singularity.
  std::filesystem::path oci;        // Podman or Docker.
};

Engines find_engines();

/// What an agent with these offers. Sorted.
std::vector<std::string> features_of(const Engines& engines, const std::vector<std::string>& secrets);

/// The folder of a conda environment, given by its name or its absolute path. Empty if this account has none such.
std::filesystem::path find_conda_environment(const std::string& name, const Engines& engines);
/// Every change to an environment adds to this file.
inline std::filesystem::path history_of(const std::filesystem::path& prefix) { return prefix / "conda-meta/history"; }

}  // namespace artel
