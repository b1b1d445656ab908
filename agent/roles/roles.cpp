#include "agent/roles/roles.hpp"

#include "agent/roles/market/broker.hpp"
#include "agent/roles/market/cluster.hpp"
#include "agent/roles/market/provider.hpp"
#include "agent/roles/volunteers/verifier.hpp"
#include "agent/roles/volunteers/volunteer.hpp"

namespace artel {

HostedRoles make_roles(Node& node, const RoleOptions& options) {
  HostedRoles roles;
  if (options.cluster) roles.push_back(std::make_unique<market::ClusterMember>(*options.cluster));
  if (options.provider) roles.push_back(std::make_unique<market::Provider>(node, *options.provider));
  if (options.broker) roles.push_back(std::make_unique<market::Broker>(node, *options.broker));
  if (options.verifier) roles.push_back(std::make_unique<Verifier>(node, *options.verifier));
  if (options.volunteer) roles.push_back(std::make_unique<Volunteer>(node));
  return roles;
}

}  // namespace artel
