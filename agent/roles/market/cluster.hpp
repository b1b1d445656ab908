#pragma once

#include "agent/roles/hosted_role.hpp"
#include "agent/roles/market/options.hpp"
#include "agent/roles/market/trade.hpp"

namespace artel::market {

/// Puts an agent's cores up for sale. The boards keep the cluster's queue, and offer the agent each task in its turn.
class ClusterMember : public HostedRole {
 public:
  explicit ClusterMember(ClusterOptions options) : options_(std::move(options)) {}

  void describe(AgentInfo& agent) const override {
    Participant& participant = participant_of(agent);
    participant.cluster = options_.name;
    participant.price = options_.price;
  }

 private:
  ClusterOptions options_;
};

}  // namespace artel::market
