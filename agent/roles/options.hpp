#pragma once

#include "agent/roles/market_options.hpp"

namespace artel {

/// Which roles an agent hosts, and how it plays them.
struct RoleOptions {
  std::optional<market::ClusterOptions> cluster;
  std::optional<market::ProviderOptions> provider;
  std::optional<market::BrokerOptions> broker;
};

}  // namespace artel
