#pragma once

#include <memory>
#include <vector>

#include "agent/roles/hosted_role.hpp"
#include "agent/roles/options.hpp"

namespace artel {

using HostedRoles = std::vector<std::unique_ptr<HostedRole>>;

HostedRoles make_roles(Node& node, const RoleOptions& options);

}  // namespace artel
