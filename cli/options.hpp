#pragma once

#include "cli/subcommand.hpp"
#include "lib/task/load/task_file.hpp"
#include "lib/wire/effects.hpp"

// The options that several commands share, each with its reader.
namespace artel::cli {

inline constexpr std::uint32_t cores_max = 65'536;
inline constexpr Duration duration_max = std::chrono::days(3650);

Option json_option();
Option id_option();

Option set_option();
Option params_option();
/// Those of a command that posts a task, from a file or a one-liner, and then its own.
std::vector<Option> posting_options(const std::vector<Option>& own);
/// It warns of what is likely to be a mistake.
/// `made` is as for `load_task_file`.
LoadedTask load_task(const Arguments& arguments, const std::vector<std::string>& made = {});

Option output_option();
std::string output_folder(const Arguments& arguments);

Option resource_option();
std::vector<NamedCount> named_resources(const Arguments& arguments);

Option pass_env_option();
std::vector<std::string> passed_variables(const Arguments& arguments);
/// Those that `--secret` names.
std::vector<std::string> secret_variables(const Arguments& arguments);
/// Those that its subtasks ask for.
std::vector<std::string> secrets_of(const Task& task);
Option verbose_option();

Option heartbeat_option(Role daemon);
Option patience_option(Role daemon);
std::optional<Duration> heartbeat_of(const Arguments& arguments);
std::optional<std::uint32_t> patience_of(const Arguments& arguments);

/// Throws InputError if none is named.
std::string pool_file(const Arguments& arguments, Role role);

/// Throws InputError, naming the option, for a board's address that nobody could dial.
void require_diallable(const Address& board, const std::string& option);

}  // namespace artel::cli
