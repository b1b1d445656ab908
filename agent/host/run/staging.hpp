#pragma once

#include <filesystem>
#include <vector>

#include "agent/host/run/scratch.hpp"
#include "agent/host/run/spares.hpp"
#include "agent/host/run/staged_copies.hpp"
#include "agent/node/effects.hpp"
#include "lib/store/store.hpp"

// Files on their way between the store and the folder that a command runs in. Both functions throw DiskFull or Error.
namespace artel {

/// An input that no node would take.
class BadInput : public Error {
 public:
  using Error::Error;
};

/// Copies the inputs and the checkpoint in, and makes the outputs' parent folders. Returns the files that the store has
/// lost.
std::vector<Digest> stage(const Command& command, const Store& store, const std::filesystem::path& folder,
                          Spares* spares = nullptr, StagedCopies* copies = nullptr);

/// An output, or a file in one, that some process has open for writing. Empty if there is none.
std::string output_being_written(const Command& command, const std::filesystem::path& folder);

/// Moves the outputs and their pieces into the store, and returns the run as succeeded.
RunEnded collect(const Command& command, const Store& store, const RunFolders& folders);

}  // namespace artel
