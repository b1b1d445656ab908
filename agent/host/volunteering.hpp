#pragma once

#include <string>

#include "agent/host/daemon.hpp"

namespace artel {

/// What the options come to for the holder of a volunteer's credential. Throws InputError for those that it cannot
/// have.
AgentOptions for_volunteer(AgentOptions options, const std::string& credential);

}  // namespace artel
