#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "lib/io/descriptor.hpp"

namespace artel::cli {

/// Starts this program again, in a session of its own so that Ctrl-C reaches only us. Its output is appended to `log`,
/// but for stdout if `output` is given.
pid_t spawn_self(std::vector<std::string> arguments, const std::filesystem::path& log, const Descriptor& output = {});

/// The same, with this stdin and stdout, and our own stderr.
pid_t spawn_self(std::vector<std::string> arguments, const Descriptor& input, const Descriptor& output);

/// The last line of a log: why a daemon gave up.
std::string last_log_line(const std::filesystem::path& log);

}  // namespace artel::cli
