#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/client/follower.hpp"

namespace artel {

/// Paths within the folder that results went into.
struct Delivery {
  std::vector<std::string> results;
  std::vector<std::string> outdated;   // An earlier version of the task left them, and this one did not make the same.
  std::vector<std::string> kept;       // The user's own files, inside directories that are results.
  std::vector<std::string> set_aside;  // Where the user's files have gone that had the name of a result.
  std::vector<std::string> gone;       // Files that a glob names beside others, and that nobody has any longer.
  std::exception_ptr problem;          // Why some result could not be had or placed.
};

/// Downloads the results of a task that has ended into `folder`, where each replaces its namesake. If one cannot be had
/// or placed, the others still are; but while one is blocked, none displaces a file of the user's.
Delivery get_results(Connection& connection, const Follower& follower, const std::filesystem::path& folder);

/// The same for the files that these paths or globs name, whether or not the task has ended. `stores` are the folders
/// of its agents on this machine.
Delivery get_files(Connection& connection, const Follower& follower, const std::vector<std::string>& patterns,
                   const std::vector<std::filesystem::path>& stores, const std::filesystem::path& folder);

/// Makes the folder if need be. Throws InputError unless files can be written there.
void prepare_results_folder(const std::filesystem::path& folder);

/// Throws InputError for the path of a result that would take the place of Artel's own files.
void refuse_own_path(const std::string& path);

}  // namespace artel
