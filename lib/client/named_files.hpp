#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/client/file_transfer.hpp"
#include "lib/journal/view.hpp"

// Getting files of a task that are not among its results, and so lie with its agents.
namespace artel {

/// The files that a path or glob names, with all in a folder that it names, and a directory that it reaches into.
/// Throws InputError unless at least one has been made.
std::vector<ResultFile> files_named(const View& view, const std::string& pattern);

/// From a board, from the agents' folders on this machine, or through a board from any agent. A file that nobody has is
/// left absent.
void collect(Connection& connection, std::span<const FileTransfer> wanted,
             const std::vector<std::filesystem::path>& stores, const std::filesystem::path& results);

}  // namespace artel
