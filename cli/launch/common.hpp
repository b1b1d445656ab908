#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/fleet/ssh.hpp"
#include "lib/net/pool.hpp"

// What the ways to launch share.
namespace artel::cli {

/// Under the home folder.
inline constexpr const char* launch_folder = ".local/state/artel";

/// `own`, and then the daemon's visible options whose names it does not have.
std::vector<Option> with_options_of(const Subcommand& daemon, std::vector<Option> own);

/// The daemon's options that were given, a word each, with absolute paths. `--dir` is left out, as is `except`.
Words words_for(const Subcommand& daemon, const Arguments& arguments, const Words& except = {});

/// Throws unless the pool file and the options are fit for an agent or volunteer, which may not start until much later.
Pool pool_for_agents(const Arguments& arguments);

/// A few digits that keep one pool's folders apart from another's.
std::string mark_of(const Pool& pool);

std::filesystem::path home_folder();
std::string contents_of(const std::filesystem::path& file);
void replace_file(const std::filesystem::path& file, std::string_view contents, bool executable = false);

}  // namespace artel::cli
