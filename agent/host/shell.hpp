#pragma once

#include <string>
#include <vector>

#include "agent/host/environment.hpp"

namespace artel {

/// The program and its arguments, if all that the command's shell would do is to split it at blanks. Otherwise none.
std::vector<std::string> plain_words(const Command& command, const Variables& variables = {});

/// `shell... -c run`.
std::vector<std::string> shell_words(const Command& command);

}  // namespace artel
