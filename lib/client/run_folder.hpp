#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/wire/command.hpp"

namespace artel {

struct RunFolder {
  std::vector<std::string> written;  // By the failed run.
  std::vector<std::string> gone;     // What nobody has any longer.
};

/// Fills an empty folder as a run of the command left it. `stores` are the folders of agents on this machine.
RunFolder rebuild_run_folder(Connection& connection, const Command& command, const std::optional<Blob>& remains,
                             const std::vector<std::filesystem::path>& stores, const std::filesystem::path& folder);

}  // namespace artel
