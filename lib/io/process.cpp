#include "lib/io/process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace artel {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void arrange_signals_and_group(posix_spawnattr_t& attributes, const Launch& launch) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  int flags = launch.resets_signals ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF : 0;
  if (launch.leads == Launch::Leads::group) flags |= POSIX_SPAWN_SETPGROUP;
  if (launch.leads == Launch::Leads::session) flags |= POSIX_SPAWN_SETSID;
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));
}

void arrange_files(posix_spawn_file_actions_t& actions, const Launch& launch) {
  const auto redirect = [&](int stream, const Redirect& to) {
    if (to.descriptor >= 0) return posix_spawn_file_actions_adddup2(&actions, to.descriptor, stream);
    return posix_spawn_file_actions_addopen(&actions, stream, to.file.c_str(), to.flags, 0666);
  };
  const bool has_channel = launch.channel >= 0;
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  redirect(STDERR_FILENO, launch.errors);
  redirect(STDOUT_FILENO, launch.output);
  if (has_channel) redirect(channel_descriptor, {launch.channel});
  redirect(STDIN_FILENO, launch.input);
  if (launch.closes_descriptors)
    posix_spawn_file_actions_addclosefrom_np(&actions, channel_descriptor + (has_channel ? 1 : 0));
}

}  // namespace

Spawned spawn(const Launch& launch) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  arrange_signals_and_group(attributes, launch);
  arrange_files(actions, launch);

  Spawned spawned;
  spawned.error = posix_spawnp(&spawned.pid, launch.program.c_str(), &actions, &attributes,
                               pointers_to(launch.arguments).data(), pointers_to(launch.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return spawned;
}

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  return variables;
}

int reap(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  return fmt::format("killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace artel
