#include "agent/host/volunteering.hpp"

#include "lib/base/error.hpp"

namespace artel {

AgentOptions for_volunteer(AgentOptions options, const std::string& credential) {
  if (!options.reach.listen.empty() || !options.reach.advertise.empty())
    throw InputError("a volunteer only dials out; leave out --listen and --advertise");
  if (const RoleOptions& roles = options.roles; roles.verifier || roles.broker || roles.provider || roles.cluster)
    throw InputError("a volunteer hosts no role, and is in no cluster; leave out --role and --cluster");
  if (options.name.empty()) options.name = credential;
  options.reach.no_listen = true;
  options.sandbox = !options.no_sandbox;
  options.roles.volunteer = true;
  return options;
}

}  // namespace artel
