#include "agent/roles/roles.hpp"

namespace artel {

HostedRoles make_roles([[maybe_unused]] Node& node, [[maybe_unused]] const RoleOptions& options) {
  HostedRoles roles;
  return roles;
}

}  // namespace artel
