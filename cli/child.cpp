#include "cli/child.hpp"

#include <cerrno>
#include <fstream>

#include "lib/io/process.hpp"

namespace artel::cli {
namespace {

pid_t spawn_again(std::vector<std::string> arguments, Launch launch) {
  static const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  arguments.insert(arguments.begin(), program);
  launch.program = program;
  launch.arguments = std::move(arguments);
  launch.environment = own_environment();
  launch.leads = Launch::Leads::session;
  launch.resets_signals = false;
  const auto [child, error] = spawn(launch);
  errno = error;
  return checked(error == 0 ? child : -1, "start another process of artel");
}

}  // namespace

pid_t spawn_self(std::vector<std::string> arguments, const std::filesystem::path& log, const Descriptor& output) {
  return spawn_again(std::move(arguments), {.output = {output ? output.get() : STDERR_FILENO},
                                            .errors = {.file = log, .flags = O_WRONLY | O_CREAT | O_APPEND}});
}

pid_t spawn_self(std::vector<std::string> arguments, const Descriptor& input, const Descriptor& output) {
  return spawn_again(std::move(arguments), {.input = {input.get()}, .output = {output.get()}});
}

std::string last_log_line(const std::filesystem::path& log) {
  std::ifstream stream(log);
  std::string last;
  for (std::string line; std::getline(stream, line);) last = line;
  return last;
}

}  // namespace artel::cli
