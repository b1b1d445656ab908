#pragma once

#include "lib/market/policy.hpp"
#include "lib/market/pricing.hpp"

namespace artel::market {

struct ClusterOptions {
  std::string name;
  Amount price = 0;  // Of one core for one second.
};

struct ProviderOptions {
  std::vector<std::string> serves;
  Pricing pricing = Pricing::min;
  PriceRules rules;
};

struct BrokerOptions {
  Policy policy = Policy::deadline;
  /// How long tasks are gathered. Longer gives the policy more to choose from, and each task less time to run.
  Duration round = 500ms;
};

}  // namespace artel::market
