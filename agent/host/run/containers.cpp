#include "agent/host/run/containers.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>

#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/shell.hpp"
#include "lib/store/incoming_file.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int status_of_oci_engine = 125;
constexpr int status_of_apptainer = 255;

bool is_for_oci(const Command& command) { return command.software.is_container() && !command.software.is_input; }

/// A keeper has one run at a time, in a folder whose name is random.
std::string container_name(const RunFolders& folders) {
  return fmt::format("artel-{:016x}", hash_in(0, folders.work.native()));
}

void add_mount(Words& words, const std::string& source, const std::string& destination, bool is_read_only = false) {
  words.insert(words.end(), {"--mount", mount_option(source, destination, is_read_only)});
}

void add_mounts(Words& words, const Command& command, const RunFolders& folders) {
  add_mount(words, folders.work, folders.work);
  for (const std::string& path : command.absolute_inputs) {
    if (path != command.software.source) add_mount(words, path, path, true);
  }
}

Words for_apptainer(const Command& command, const RunFolders& folders, const Variables& inside, Variables& outside) {
  // With no --no-eval, a shell in the container would expand the values. With no --no-privs, root would ask for every
  // capability, and fail where it lacks one.
  Words words{"--silent",  "exec",      "--containall", "--no-eval", "--no-privs",
              "--workdir", folders.tmp, "--pwd",        folders.work};
  if (command.gpus > 0) words.emplace_back("--nv");
  add_mounts(words, command, folders);
  words.push_back(folders.work / command.software.source);
  std::ranges::copy(shell_words(command), std::back_inserter(words));
  for (const auto& [name, value] : inside) outside["APPTAINERENV_" + name] = outside["SINGULARITYENV_" + name] = value;
  return words;
}

Words for_oci(const Command& command, const RunFolders& folders, bool is_podman, Variables inside, Variables& outside) {
  Words words{"run", "--rm", "--init", "--name", container_name(folders), "--workdir", folders.work};
  // So that the outputs are the agent's.
  words.push_back(is_podman && getuid() != 0 ? "--userns=keep-id" : fmt::format("--user={}:{}", getuid(), getgid()));
  if (command.memory > 0) words.push_back(fmt::format("--memory={}", command.memory));
  if (const auto gpus = command.gpus > 0 ? inside.extract(gpus_variable) : Variables::node_type()) {
    if (!is_podman) words.push_back(fmt::format("--gpus=\"device={}\"", gpus.mapped()));
    for (const std::string& gpu : is_podman ? split(gpus.mapped(), ",") : Words())
      words.push_back("--device=nvidia.com/gpu=" + gpu);
  }
  add_mount(words, folders.tmp, "/tmp");
  add_mounts(words, command, folders);
  for (const auto& [name, value] : inside) {
    // These would steer the engine itself. None can be a secret.
    const bool is_the_engines =
        name == "PATH" || name == "HOME" || name == "TMPDIR" || name == "PWD" || name.starts_with("LD_");
    words.push_back(is_the_engines ? fmt::format("--env={}={}", name, value) : "--env=" + name);
    if (!is_the_engines) outside[name] = value;
  }
  const Words shell = shell_words(command);
  words.insert(words.end(), {"--entrypoint=" + shell.front(), command.software.source.substr(docker_scheme.size())});
  words.insert(words.end(), shell.begin() + 1, shell.end());
  return words;
}

Words settings_of(const Variables& variables) {
  Words settings;
  for (const auto& [name, value] : variables) settings.emplace_back(name).append("=").append(value);
  return settings;
}

void remove_container(const fs::path& record, const fs::path& engine, Words environment) {
  const Spawned spawned = spawn({.program = engine,
                                 .arguments = {engine, "rm", "--force", record.filename()},
                                 .environment = std::move(environment),
                                 .errors = {}});
  if (spawned.error == 0) reap(spawned.pid);
  unlink(record.c_str());
}

fs::path records_in(const fs::path& agent_folder) { return agent_folder / "containers"; }

}  // namespace

std::string mount_option(const std::string& source, const std::string& destination, bool is_read_only) {
  const auto quoted = [](const std::string& field) {
    std::string text;
    for (const char character : field) text.append(character == '"' ? 2 : 1, character);
    return field.find_first_of(",\"\n") == std::string::npos ? field : '"' + text + '"';
  };
  return fmt::format("type=bind,{},{}{}", quoted("source=" + source), quoted("destination=" + destination),
                     is_read_only ? ",readonly" : "");
}

void put_in_container(Launch& launch, const Command& command, const RunFolders& folders,
                      const Environment& environment) {
  const Variables inside = environment.of(command, folders.work, "/tmp");
  Variables outside = environment.for_engines();
  const fs::path& engine = is_for_oci(command) ? environment.engines().oci : environment.engines().apptainer;
  launch.program = engine;
  launch.arguments = is_for_oci(command) ? for_oci(command, folders, engine.filename() == "podman", inside, outside)
                                         : for_apptainer(command, folders, inside, outside);
  launch.arguments.insert(launch.arguments.begin(), engine);
  launch.environment = settings_of(outside);
}

bool is_failure_of_the_engine(const Command& command, const Failure& failure) {
  if (is_for_oci(command)) return failure.exit_code == status_of_oci_engine;
  return command.software.is_container() && failure.exit_code == status_of_apptainer &&
         failure.stderr_tail.find("FATAL:") != std::string::npos;
}

ContainerGuard::ContainerGuard(const Command& command, const RunFolders& folders, const Environment& environment,
                               const fs::path& agent_folder)
    : environment_(environment) {
  if (!is_for_oci(command)) return;
  fs::create_directory(records_in(agent_folder));
  record_ = records_in(agent_folder) / container_name(folders);
  lock_ = Descriptor(checked(open(record_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "record a container"));
  flock(lock_.get(), LOCK_EX);
}

ContainerGuard::~ContainerGuard() {
  if (lock_) remove_container(record_, environment_.engines().oci, settings_of(environment_.for_engines()));
}

void remove_abandoned_containers(const fs::path& agent_folder) {
  if (access(records_in(agent_folder).c_str(), R_OK) != 0) return;
  for_each_abandoned(records_in(agent_folder), 0s, {},
                     [](const fs::path& record) { remove_container(record, find_engines().oci, own_environment()); });
}

}  // namespace artel
