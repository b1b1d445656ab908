#pragma once

#include <filesystem>

#include "agent/node/effects.hpp"

namespace artel {

// As a shell reports them.
inline constexpr int status_not_runnable = 126;
inline constexpr int status_not_found = 127;

Failure failure_in(int wait_status);

/// Whether a program, library or module is missing here, or cannot be executed, so that another node might do better.
bool is_lack_of_the_node(const Failure& failure);

/// Adds the likely cause and its remedy to the reason of a failure whose own words would mislead.
void diagnose(Failure& failure, const Command& command, const std::filesystem::path& folder);

}  // namespace artel
