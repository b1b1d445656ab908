#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace artel::task_file {

/// Writes the task that does what this DAGMan file does, and beside it links to inputs that lie elsewhere. Returns what
/// the user should know of it. Throws Refusals or another InputError.
std::vector<std::string> import_dagman(const std::filesystem::path& file, std::string_view bytes,
                                       const std::filesystem::path& task_file);

}  // namespace artel::task_file
