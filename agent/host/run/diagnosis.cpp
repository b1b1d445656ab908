#include "agent/host/run/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "agent/host/run/shell.hpp"
#include "lib/base/text.hpp"

namespace artel {
namespace {

constexpr int shell_status_of_sigpipe = 128 + SIGPIPE;

}  // namespace

void diagnose(Failure& failure, const Command& command, const std::filesystem::path& folder) {
  if (failure.exit_code == shell_status_of_sigpipe && std::ranges::count(shell_words(command), "pipefail") > 0) {
    failure.reason +=
        ": a reader such as `head` closed its pipe early, which is a failure under pipefail; if that is meant, start "
        "the command with `set +o pipefail;`";
    return;
  }
  for (const std::string& output : command.outputs) {
    if (!output.ends_with('/') || failure.stderr_tail.find(output) == std::string::npos) continue;
    if (std::error_code ignored; std::filesystem::exists(folder / output, ignored)) continue;
    failure.reason += fmt::format(
        ": its output {} is a directory that the command must make itself; use `mkdir -p` first", printable(output));
    return;
  }
}

}  // namespace artel
