#pragma once

#include <string>

#include "lib/wire/command.hpp"

namespace artel::cli {

/// A script that runs the command as an agent would, in the folder that the script lies in. It holds no secret.
std::string rerun_script(const Command& command);

}  // namespace artel::cli
