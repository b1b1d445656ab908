#pragma once

#include <filesystem>

#include "agent/node/effects.hpp"

namespace artel {

/// Adds the likely cause and its remedy to the reason of a failure whose own words would mislead.
void diagnose(Failure& failure, const Command& command, const std::filesystem::path& folder);

}  // namespace artel
