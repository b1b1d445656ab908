#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/task/task.hpp"

namespace artel {

/// Downloads a manifest into `folder`, and gives the results' paths within it. Each file or directory replaces its
/// namesake in one step. If one cannot be had or placed, the others still are, and then this throws.
std::vector<std::string> get_results(Connection& connection, const std::vector<ResultFile>& manifest,
                                     const std::filesystem::path& folder);

/// Makes the folder if need be. Throws InputError unless files can be written there.
void prepare_results_folder(const std::filesystem::path& folder);

/// Moves `ready` to `path` under `folder`, following no link on the way. A directory that it replaces is left at
/// `ready`. `path` is as in a task: relative, normal, and ending with '/' for a directory.
void place_result(const std::filesystem::path& ready, const std::filesystem::path& folder, std::string_view path);

}  // namespace artel
