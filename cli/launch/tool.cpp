#include "cli/launch/tool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "lib/base/error.hpp"
#include "lib/io/process.hpp"

namespace artel::cli {
namespace {

constexpr int status_of_signal_zero = 128;

std::string trimmed(std::string text) { return text.erase(text.find_last_not_of(" \r\n") + 1); }

}  // namespace

MemoryFile::MemoryFile(std::string_view contents)
    : file_(checked(memfd_create("artel", MFD_CLOEXEC), "make a file in memory")) {
  if (!(std::ofstream(path(), std::ios::binary) << contents << std::flush)) checked(-1, "fill a file in memory");
}

std::filesystem::path MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

Tool::Tool(Words command, const MemoryFile& input) {
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, there would be no status to wait for.
  const auto [pid, error] = spawn({.program = command.front(),
                                   .arguments = command,
                                   .environment = own_environment(),
                                   .leads = Launch::Leads::nothing,
                                   .resets_signals = false,
                                   .closes_descriptors = false,
                                   .input = {.file = input.path(), .flags = O_RDONLY},
                                   .output = {.file = output_.path(), .flags = O_WRONLY},
                                   .errors = {.file = errors_.path(), .flags = O_WRONLY}});
  if (error == ENOENT)
    throw InputError(fmt::format("{} is not on the PATH; launch from a machine that has it", command.front()));
  errno = error;
  pid_ = checked(error == 0 ? pid : -1, "run " + command.front());
}

int Tool::finish() const {
  int status = 0;
  checked(waitpid(pid_, &status, 0), "wait for a program");
  return WIFEXITED(status) ? WEXITSTATUS(status) : status_of_signal_zero + WTERMSIG(status);
}

std::string Tool::output() const { return trimmed(contents_of(output_.path())); }
std::string Tool::errors() const { return trimmed(contents_of(errors_.path())); }

}  // namespace artel::cli
