#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/host/run/environment.hpp"
#include "lib/task/file/python_command.hpp"

namespace artel {

struct PlainCommand {
  std::vector<std::string> words;  // The program and its arguments.
  std::string output;              // Where a closing `>` sends its stdout, if it has one.

  bool operator==(const PlainCommand&) const = default;
};

/// None unless all that the command's shell would do is to split it at blanks, and perhaps open one of its outputs.
std::optional<PlainCommand> as_plain(const Command& command, const Variables& variables = {});

/// None unless all that its shell would do is to fill in these variables, and start Python.
std::optional<PythonCommand> as_python(const Command& command, const Variables& variables);

/// `shell... -c run`.
std::vector<std::string> shell_words(const Command& command);

}  // namespace artel
