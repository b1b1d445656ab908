#pragma once

#include <string>
#include <vector>

#include "cli/subcommand.hpp"

// Running a script on other hosts, for `launch ssh` and `run --hosts`.
namespace artel::cli {

using Words = std::vector<std::string>;

inline constexpr const char* own_program = "/proc/self/exe";
/// All may pass through one jump host, and sshd turns callers away once ten are logging in.
inline constexpr std::size_t logins_max = 10;
inline constexpr int ssh_own_failure = 255;

Option ssh_config_option();
Option ssh_setting_option();

/// Each once. A byte order mark or a carriage return, as from a list that was saved on Windows, is dropped. Throws
/// InputError for what is no host.
Words checked_hosts(const Words& typed);

/// Up to the host. `own` goes before the user's settings, and so overrides them.
Words ssh_words(const Arguments& arguments, const Words& own);
/// A command for any login shell, which runs a script of so many bytes from its standard input, and reads no further.
std::string script_reader(std::size_t script_size);
/// As `uname -sm` prints it where this program can run.
std::string own_system();

/// A word that a POSIX shell reads back as this text.
std::string shell_word(std::string_view text);
std::string shell_words(const Words& words);
/// The same for a folder, which is under the home folder unless it is absolute.
std::string shell_folder(std::string folder);

}  // namespace artel::cli
