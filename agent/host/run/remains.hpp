#pragma once

#include <filesystem>
#include <optional>

#include "agent/host/run/secret_mask.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// Stores the files that a failed run has written in its folder as one directory, the smallest first, as far as they
/// fit. Its processes must be gone. None if there are no such files, or they cannot be stored.
std::optional<Blob> store_remains(const Command& command, const std::filesystem::path& folder, const SecretMask& mask,
                                  const Store& store);

}  // namespace artel
