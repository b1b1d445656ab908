#include "cli/rerun_script.hpp"

#include <fmt/format.h>

#include "agent/host/run/containers.hpp"
#include "agent/host/run/environment.hpp"
#include "agent/host/run/shell.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::cli {
namespace {

std::string word(std::string_view text) { return text.empty() ? "''" : task_file::shell_quoted(text); }

std::string conda_wrapper(const Software& software) {
  const std::string find = "conda=$(command -v micromamba || command -v mamba || command -v conda)\n";
  if (!software.is_input)
    return fmt::format("{}exec \"$conda\" run {} {} ", find, software.source.starts_with('/') ? "--prefix" : "--name",
                       word(software.source));
  return fmt::format(
      "{}[ -d .conda ] || CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \"$conda\" {}create --prefix \"$PWD/.conda\" "
      "--file {}\n"
      "exec \"$conda\" run --prefix \"$PWD/.conda\" ",
      find, software.source.ends_with("ml") ? "env " : "", word(software.source));
}

std::string container_wrapper(const Command& command, const Variables& variables) {
  std::string binds;
  for (const std::string& path : command.absolute_inputs) binds += " --mount " + word(mount_option(path, path, true));
  std::string passed;
  for (const auto& [name, value] : variables) passed += fmt::format("export APPTAINERENV_{0}=\"${0}\"\n", name);
  for (const std::string& name : command.secrets) passed += fmt::format("export APPTAINERENV_{0}=\"${0}\"\n", name);
  const std::string apptainer =
      fmt::format("apptainer exec --containall --no-eval --no-privs --pwd \"$PWD\" --bind \"$PWD\"{} {}", binds,
                  word(command.software.source));
  if (!command.software.source.starts_with(docker_scheme)) return passed + "exec " + apptainer + ' ';
  std::string options;
  for (const std::string& path : command.absolute_inputs)
    options += fmt::format(" --volume {}", word(fmt::format("{0}:{0}:ro", path)));
  for (const auto& [name, value] : variables) options += " --env " + name;
  for (const std::string& name : command.secrets) options += " --env " + name;
  return passed + fmt::format(
                      "if command -v apptainer > /dev/null; then\n  set -- {}\nelse\n"
                      "  set -- \"$(command -v podman || command -v docker)\" run --rm --volume \"$PWD:$PWD\" "
                      "--workdir \"$PWD\"{} "
                      "--entrypoint= {}\nfi\nexec \"$@\" ",
                      apptainer, options, word(command.software.source.substr(docker_scheme.size())));
}

}  // namespace

std::string rerun_script(const Command& command) {
  std::string script =
      "#!/bin/sh\n# Runs the subtask again in this folder, after removing its outputs.\nset -e\ncd \"$(dirname "
      "\"$0\")\"\n";
  if (command.is_worker) script += "echo 'This is a worker, which waits for requests on $ARTEL_WORKER_FD.' >&2\n";
  for (const std::string& name : command.secrets)
    script += fmt::format(": \"${{{}:?is a secret; export it first}}\"\n", name);

  // What an agent adds of its own, the user's shell has too.
  const Environment own({}, false);
  Variables variables = own.of(command, {}, {});
  for (const auto& [name, value] : own.inherited()) {
    if (variables[name] == value || variables[name].empty()) variables.erase(name);
  }
  std::erase_if(variables, [](const auto& variable) {
    return variable.second.empty() && (variable.first == "PWD" || variable.first == "TMPDIR");
  });
  for (const auto& [name, value] : variables) script += fmt::format("export {}={}\n", name, word(value));

  for (const std::string& output : command.outputs) {
    script += fmt::format("rm -rf -- {}\n", word(without_slash(output)));
    if (const std::string_view parent = parent_of(without_slash(output)); !parent.empty())
      script += fmt::format("mkdir -p -- {}\n", word(parent));
  }
  if (command.software.is_container()) {
    script += container_wrapper(command, variables);
  } else {
    script += command.software ? conda_wrapper(command.software) : "exec ";
  }
  for (const std::string& each : shell_words(command)) script += word(each) + ' ';
  return script + "< /dev/null\n";
}

}  // namespace artel::cli
