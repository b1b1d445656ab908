#include "cli/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <functional>

namespace artel::cli {
namespace {

pid_t spawn_again(std::vector<std::string> arguments,
                  const std::function<void(posix_spawn_file_actions_t*)>& redirect) {
  static const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  arguments.insert(arguments.begin(), program);
  std::vector<char*> argv(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  redirect(&actions);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return checked(error == 0 ? child : -1, "start another process of artel");
}

}  // namespace

pid_t spawn_self(std::vector<std::string> arguments, const std::filesystem::path& log, const Descriptor& output) {
  return spawn_again(std::move(arguments), [&](posix_spawn_file_actions_t* actions) {
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    posix_spawn_file_actions_adddup2(actions, output ? output.get() : STDERR_FILENO, STDOUT_FILENO);
  });
}

pid_t spawn_self(std::vector<std::string> arguments, const Descriptor& input, const Descriptor& output) {
  return spawn_again(std::move(arguments), [&](posix_spawn_file_actions_t* actions) {
    posix_spawn_file_actions_adddup2(actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(actions, output.get(), STDOUT_FILENO);
  });
}

std::string last_words(const std::filesystem::path& log) {
  std::ifstream stream(log);
  std::string last;
  for (std::string line; std::getline(stream, line);) last = line;
  return last;
}

}  // namespace artel::cli
