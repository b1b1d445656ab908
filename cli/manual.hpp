#pragma once

#include <string>
#include <vector>

#include "cli/subcommand.hpp"

// Texts made from the commands' own descriptions, so that they cannot go stale.
namespace artel::cli {

/// A group, such as `launch`, runs nothing itself. Its members come after it, with names such as `launch ssh`.
bool is_group(const Subcommand& subcommand);
/// Empty for a command that is in no group.
std::string group_of(const Subcommand& subcommand);
std::string last_word_of(const Subcommand& subcommand);

std::string man_page(const std::vector<Subcommand>& subcommands, const std::string& purpose,
                     const std::string& version);
std::string bash_completion(const std::vector<Subcommand>& subcommands);

}  // namespace artel::cli
