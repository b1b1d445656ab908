#pragma once

#include <vector>

#include "agent/roles/options.hpp"
#include "cli/subcommand.hpp"

namespace artel::cli {

std::vector<Option> verifier_flags();
void read_verifier(const Arguments& arguments, RoleOptions& roles);

}  // namespace artel::cli
