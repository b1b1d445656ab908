#include "agent/host/run/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "agent/host/probe/system_files.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void arrange_signals_and_group(posix_spawnattr_t& attributes, Launch::Leads leads) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const int apart = leads == Launch::Leads::session ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP;
  posix_spawnattr_setflags(&attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | apart));
}

void arrange_files(posix_spawn_file_actions_t& actions, const Launch& launch) {
  const bool has_channel = launch.channel >= 0;
  if (launch.output >= 0) posix_spawn_file_actions_adddup2(&actions, launch.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, launch.errors, STDERR_FILENO);
  if (has_channel) posix_spawn_file_actions_adddup2(&actions, launch.channel, channel_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, channel_descriptor + (has_channel ? 1 : 0));
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  if (launch.output < 0) posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  if (!launch.output_file.empty())
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, launch.output_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
}

}  // namespace

Spawned spawn(const Launch& launch) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  arrange_signals_and_group(attributes, launch.leads);
  arrange_files(actions, launch);

  Spawned spawned;
  spawned.error = posix_spawnp(&spawned.pid, launch.program.c_str(), &actions, &attributes,
                               pointers_to(launch.arguments).data(), pointers_to(launch.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return spawned;
}

void adopt_orphans() { checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"); }

int reap(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  return fmt::format("killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

void end_children(const std::function<bool(pid_t)>& is_spared) {
  const pid_t self = getpid();
  std::vector<pid_t> killed;
  do {
    killed.clear();
    // A child stays listed until it is reaped. So while any descendant lives, this finds at least one.
    for (const ProcessStatus& child : list_processes()) {
      if (child.parent != self || (is_spared && is_spared(child.pid))) continue;
      // A group dies in one step, so nothing in it can fork its way out.
      if (child.group > 1 && child.group != getpgrp()) kill(-child.group, SIGKILL);
      if (kill(child.pid, SIGKILL) == 0) killed.push_back(child.pid);
    }
    for (const pid_t child : killed) reap(child);
  } while (!killed.empty());
}

}  // namespace artel
