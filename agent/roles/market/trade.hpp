#pragma once

#include "agent/node/node.hpp"

// What the market's roles have in common.
namespace artel::market {

inline Participant& participant_of(AgentInfo& agent) { return agent.stall ? *agent.stall : agent.stall.emplace(); }

/// Null unless the event is a message of this kind, from a node with this credential.
template <class Kind>
Kind* trade_in(AgentEvent& event, Role role) {
  auto* received = std::get_if<Received>(&event);
  auto* trade = received != nullptr && received->role == role ? std::get_if<Trade>(&received->message) : nullptr;
  return trade != nullptr ? std::get_if<Kind>(&trade->kind) : nullptr;
}

inline const Address& sender_of(const AgentEvent& event) { return std::get<Received>(event).from; }

}  // namespace artel::market
