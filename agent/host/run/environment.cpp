#include "agent/host/run/environment.hpp"

#include <algorithm>

#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/system_files.hpp"
#include "lib/graph/cache_key.hpp"
#include "lib/io/process.hpp"

namespace artel {
namespace {

constexpr const char* usual_path = "/usr/local/bin:/usr/bin:/bin";

/// What `module load`, `conda activate` and their like set, so that the programs on PATH find their own parts.
/// None of these holds a secret, which is why it is a list and not a pattern.
constexpr std::string_view inherited_names =
    "PATH HOME LD_LIBRARY_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH "
    "PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PERL5LIB R_HOME R_LIBS R_LIBS_SITE R_LIBS_USER "
    "JAVA_HOME CLASSPATH JULIA_DEPOT_PATH JULIA_LOAD_PATH NODE_PATH GEM_HOME GEM_PATH MKLROOT OPAL_PREFIX GDAL_DATA "
    "PROJ_DATA PROJ_LIB CUDA_HOME CUDA_PATH CUDA_DEVICE_ORDER";

/// Left alone, each of these libraries starts a thread for every core of the machine.
constexpr std::string_view thread_count_names =
    "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS BLIS_NUM_THREADS NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS "
    "JULIA_NUM_THREADS RAYON_NUM_THREADS POLARS_MAX_THREADS GOMAXPROCS";

}  // namespace

bool is_given_by_agents(std::string_view name) {
  const auto is_among = [name](std::string_view names) { return std::ranges::count(split(names, " "), name) > 0; };
  return is_among(inherited_names) || is_among(thread_count_names) || name == gpus_variable ||
         name == worker_socket_variable ||
         is_among("PWD LANG TMPDIR ARTEL_AGENT ARTEL_TASK ARTEL_SUBTASK ARTEL_CORES ARTEL_MEMORY ARTEL_ATTEMPT");
}

std::vector<std::string> inherited_variable_names() { return split(inherited_names, " "); }

Environment::Environment(const std::vector<std::string>& passed, bool is_sandboxed,
                         const std::vector<std::string>& secrets)
    : inherited_{{"PATH", usual_path}} {
  for (const std::string& setting : own_environment()) {
    const std::string name = setting.substr(0, setting.find('='));
    (std::ranges::count(secrets, name) > 0 ? secrets_ : for_engines_)[name] =
        setting.substr(std::min(name.size() + 1, setting.size()));
  }
  for (const std::vector<std::string>& names : {split(inherited_names, " "), passed}) {
    for (const std::string& name : names) {
      if (const auto own = for_engines_.find(name); own != for_engines_.end()) inherited_[name] = own->second;
    }
  }
  if (is_sandboxed) inherited_["HOME"] = "/tmp";
  for (const auto& [name, value] : inherited_) {
    if (name == "PATH" || name == "HOME") continue;
    hash_ = hash_in(hash_in(hash_, name), value);
    marks_.push_back(context_mark('$' + name, hash_in(Hash128{}, value)));
    if (std::ranges::count(passed, name) > 0) passed_.push_back({name, value});
  }
}

Variables Environment::of(const Command& command, const std::filesystem::path& folder,
                          const std::filesystem::path& tmp) const {
  Variables variables = inherited_;
  if (command.software) {  // Those of the node's own software would lead the command out of its own.
    std::erase_if(variables, [&](const auto& variable) {
      const bool is_of_the_machine = variable.first == "PATH" || variable.first == "HOME";
      return is_of_the_machine ? command.software.is_container() : variable.first != "CUDA_DEVICE_ORDER";
    });
    for (const auto& [name, value] : passed_) variables[name] = value;
  }
  variables["PWD"] = folder;
  for (const Variable& variable : command.env) variables[variable.name] = variable.value;
  for (const std::string& name : command.secrets) {
    if (const auto secret = secrets_.find(name); secret != secrets_.end()) variables[name] = secret->second;
  }

  variables.try_emplace("LANG", "C.UTF-8");
  variables.try_emplace("TMPDIR", tmp);
  if (const auto cores = variables.find("ARTEL_CORES"); cores != variables.end()) {
    static const std::vector<std::string> names = split(thread_count_names, " ");
    for (const std::string& name : names) variables.try_emplace(name, cores->second);
  }
  return variables;
}

}  // namespace artel
