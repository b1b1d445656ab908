#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace artel {

/// A command that only starts Python, with its words as a shell would give them.
struct PythonCommand {
  std::vector<std::string> interpreter;  // The program and its options.
  std::vector<std::string> arguments;    // From the script, `-m` or `-c` on.
  std::string output;                    // Where a closing `>` sends its stdout, if it has one.

  bool operator==(const PythonCommand&) const = default;
};

using ValueOf = std::function<std::optional<std::string>(const std::string& name)>;

/// It may have quotes, `$x`, `${x}` and `$((...))`. None if it takes a shell to tell what it means.
std::optional<PythonCommand> parse_python_command(std::string_view run, const ValueOf& value_of);

}  // namespace artel
