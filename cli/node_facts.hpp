#pragma once

#include <string>

#include "lib/wire/agent_messages.hpp"

// What `nodes` and `doctor` say of an agent, beyond its own words.
namespace artel::cli {

/// Of the addresses that it advertises, the one from which it reaches the board. Behind NAT or a tunnel, or if it does
/// not listen, it is the host that the board sees, with no port.
std::string address_in_use(const AgentInfo& agent);

/// As in "its disk is full". Empty if it offers some.
std::string why_no_cores(const AgentInfo& agent);

}  // namespace artel::cli
