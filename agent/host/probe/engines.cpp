#include "agent/host/probe/engines.hpp"

#include <unistd.h>

#include <algorithm>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/task/software.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code absent;
  return path.is_absolute() && access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, absent);
}

fs::path first_on_path(std::initializer_list<const char*> names) {
  const std::vector<std::string> folders = split(own_variable("PATH"), ":");
  for (const char* name : names) {
    for (const fs::path folder : folders) {
      if (is_program(folder / name)) return folder / name;
    }
  }
  return {};
}

}  // namespace

Engines find_engines() {
  Engines engines{first_on_path({"micromamba", "mamba", "conda"}), first_on_path({"apptainer", "singularity"}),
                  first_on_path({"podman", "docker"})};
  // In a shell that has set them up, they are functions.
  for (const char* name : {"MAMBA_EXE", "CONDA_EXE"}) {
    if (engines.conda.empty() && is_program(own_variable(name))) engines.conda = own_variable(name);
  }
  return engines;
}

std::vector<std::string> features_of(const Engines& engines, const std::vector<std::string>& secrets) {
  std::vector<std::string> features;
  if (!engines.conda.empty()) features.emplace_back(conda_feature);
  if (!engines.apptainer.empty()) features.emplace_back(apptainer_feature);
  if (!engines.apptainer.empty() || !engines.oci.empty()) features.emplace_back(container_feature);
  std::ranges::transform(secrets, std::back_inserter(features), secret_feature);
  sort_unique(features);
  return features;
}

fs::path find_conda_environment(const std::string& name, const Engines& engines) {
  const fs::path home = own_variable("HOME");
  std::vector<fs::path> places{name};
  for (const fs::path folder : split(own_variable("CONDA_ENVS_PATH") + ':' + own_variable("CONDA_ENVS_DIRS"), ":"))
    places.push_back(folder / name);
  for (const fs::path& root : {fs::path(own_variable("MAMBA_ROOT_PREFIX")), engines.conda.parent_path().parent_path(),
                               home / ".conda", home / "micromamba", home / ".local/share/mamba"})
    places.push_back(name == "base" ? root : root / "envs" / name);
  for (const fs::path known : split(read_text(home / ".conda/environments.txt"), "\n")) {
    if (known.filename() == name) places.push_back(known);
  }
  const auto found = std::ranges::find_if(places, [](const fs::path& place) {
    return place.is_absolute() && access((place / "conda-meta").c_str(), X_OK) == 0;
  });
  return found == places.end() ? fs::path() : *found;
}

}  // namespace artel
