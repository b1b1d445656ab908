#include "agent/host/run/diagnosis.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/shell.hpp"
#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/io/process.hpp"

namespace artel {
namespace {

constexpr int shell_status_of_sigpipe = 128 + SIGPIPE;

bool has_text(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// From the start of the last line that begins with `start`. Empty if none does.
std::string_view from_last_line_with(std::string_view text, const std::string& start) {
  const std::size_t found = text.rfind('\n' + start);
  if (found != std::string_view::npos) return text.substr(found + 1);
  return text.starts_with(start) ? text : "";
}

/// Whether an interpreter said so as it died. A script that caught the error and went on prints something else last.
bool lacks_a_module(const std::string& said) {
  std::vector<std::string> lines = split(said, "\n");
  while (!lines.empty() &&
         (lines.back().starts_with("BEGIN failed--") || lines.back().starts_with("Compilation failed in require")))
    lines.pop_back();
  if (lines.empty()) return false;
  const std::string& last = lines.back();
  if (last.starts_with("ModuleNotFoundError: ")) return true;
  if (const std::size_t end = last.find(": No module named "); end != std::string::npos)  // As from `python -m`.
    return last.starts_with('/') && has_text(last.substr(0, end), "/python");
  if (last.starts_with("Can't locate ")) return has_text(last, ".pm in @INC");

  const std::string_view error = from_last_line_with(said, "Error");
  if (last == "Execution halted") return has_text(error, "there is no package called");
  if (!last.starts_with("Node.js v") && last != "}") return false;
  constexpr std::string_view of_require = "Error: Cannot find module '";
  if (!error.starts_with(of_require)) return error.starts_with("Error [ERR_MODULE_NOT_FOUND]: Cannot find package '");
  return error.find_first_of("./", of_require.size()) != of_require.size();  // A path is the task's own file.
}

/// The file that the last such complaint is about, as in `cat: a: No such file...` or `No such file...: 'a'`.
std::string file_not_found(std::string_view said) {
  constexpr std::string_view complaint = "No such file or directory";
  const std::size_t found = said.rfind(complaint);
  if (found == std::string_view::npos) return {};
  const std::size_t start = said.rfind('\n', found) + 1;
  const std::string_view line = said.substr(start, said.find('\n', found) - start);
  if (const std::size_t close = line.rfind('\''); close != std::string_view::npos && close > 0) {
    const std::size_t open = line.rfind('\'', close - 1);
    if (open != std::string_view::npos) return std::string(line.substr(open + 1, close - open - 1));
  }
  const std::vector<std::string> words = split(line.substr(0, found - start), ": ");
  return words.size() > 1 && line.substr(0, found - start).ends_with(": ") ? words.back() : "";
}

/// A file of the command's folder that it did not find, and is not meant to make. Empty if there is none.
std::string missing_input(const Failure& failure, const Command& command, const std::filesystem::path& folder) {
  const std::string named = file_not_found(failure.stderr_tail);
  if (has_text(command.run, "> " + named) || has_text(command.run, '>' + named)) return {};
  const std::filesystem::path path = (folder / named).lexically_normal();
  const auto is_output = [&](const std::string& output) {
    return is_within(path.native(), (folder / output).native());
  };
  std::error_code ignored;
  if (!is_within(path.native(), folder.native()) || std::filesystem::exists(path, ignored) ||
      std::ranges::any_of(command.outputs, is_output))
    return {};
  return path.lexically_relative(folder);
}

}  // namespace

Failure failure_in(int wait_status) {
  Failure failure{.reason = describe_wait_status(wait_status)};
  if (WIFEXITED(wait_status)) failure.exit_code = WEXITSTATUS(wait_status);
  return failure;
}

bool is_lack_of_the_node(const Failure& failure) {
  if (!failure.exit_code) return false;
  if (failure.exit_code == status_not_runnable || failure.exit_code == status_not_found) return true;
  // These exit with 1: the loader over a library that is too old, and bubblewrap over a missing shell.
  const std::string& said = failure.stderr_tail;
  if (failure.exit_code == 1 && (has_text(said, "' not found (required by ") || said.starts_with("bwrap: execvp ")))
    return true;
  return lacks_a_module(said);
}

void diagnose(Failure& failure, const Command& command, const std::filesystem::path& folder) {
  if (failure.exit_code == shell_status_of_sigpipe && std::ranges::count(shell_words(command), "pipefail") > 0) {
    failure.reason +=
        ": a reader such as `head` closed its pipe early, which is a failure under pipefail; if that is meant, start "
        "the command with `set +o pipefail;`";
    return;
  }
  for (const std::string& output : command.outputs) {
    if (!output.ends_with('/') || !has_text(failure.stderr_tail, output)) continue;
    if (std::error_code ignored; std::filesystem::exists(folder / output, ignored)) continue;
    failure.reason += fmt::format(
        ": its output {} is a directory that the command must make itself; use `mkdir -p` first", printable(output));
    return;
  }
  if (const std::string input = missing_input(failure, command, folder); !input.empty() && failure.exit_code)
    failure.reason += fmt::format(" (if {} is a file of yours, list it under `inputs` or --reads)", printable(input));
}

}  // namespace artel
