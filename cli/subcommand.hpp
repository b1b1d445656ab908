#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/arguments.hpp"

namespace artel::cli {

/// Scripts rely on these numbers.
enum class ExitCode : std::uint8_t {
  success = 0,
  failed = 1,
  bad_input = 2,
  unreachable = 3,
  timed_out = 124,
  interrupted = 130,
  output_closed = 141,  // What a shell reports for SIGPIPE.
};

struct Option {
  std::string name;   // `--cores`, or `TASK` for a positional. Also its key in Arguments.
  std::string value;  // What the help calls its value. Empty for a flag or a positional. `X...` takes several.
  std::string help;   // Empty hides it.
  std::string letter;
  bool required = false;
  bool repeats = false;
  std::string implied;  // If not empty, the value may be left out, and is then this.
};

/// One word after `artel`, described without the parser's heavy header.
struct Subcommand {
  std::string name;
  std::string summary;  // Empty hides it.
  std::string example;
  std::vector<Option> options;
  ExitCode (*run)(const Arguments&) = nullptr;
};

/// Runs the subcommand that the command line names. Throws InputError on bad usage.
ExitCode dispatch(const std::vector<Subcommand>& subcommands, const std::string& version, int argc, char** argv);

}  // namespace artel::cli
