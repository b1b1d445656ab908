#pragma once

#include <vector>

#include "agent/roles/options.hpp"
#include "cli/subcommand.hpp"

namespace artel::cli {

/// `--role`, and the flags that go with each role.
std::vector<Option> role_flags();
RoleOptions roles_of(const Arguments& arguments);

}  // namespace artel::cli
