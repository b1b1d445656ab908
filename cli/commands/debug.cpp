#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/community/work/command.hpp"
#include "agent/host/probe/system_files.hpp"
#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/rerun_script.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/client/run_folder.hpp"
#include "lib/client/selection.hpp"
#include "lib/store/files.hpp"
#include "lib/task/file/words.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t folder_name_bytes_max = 80;

/// Null unless its latest run has failed.
const Failure* failure_of(const View& view, SubtaskId subtask) {
  const std::vector<FailedRun> runs = view.track_records().failed_runs(subtask);
  const SignedReceipt standing = view.lineage().standing(subtask);
  if (standing && (!standing->failure || standing->failure->remains || runs.empty()))
    return standing->failure ? &*standing->failure : nullptr;
  return runs.empty() ? nullptr : runs.back().failure;
}

/// Of several, the one that has failed is meant.
SubtaskId choose(const View& view, const std::string& name) {
  std::vector<SubtaskId> named = Selection(view, name).subtasks();
  std::vector<SubtaskId> failed = named;
  std::erase_if(failed, [&view](SubtaskId subtask) { return failure_of(view, subtask) == nullptr; });
  if (!failed.empty()) named = failed;
  if (named.empty()) throw InputError(fmt::format("the task has no subtask of {} yet", printable(name)));
  if (named.size() > 1) {
    std::vector<std::string> names;
    for (const SubtaskId subtask : named) names.push_back(name_of(view.task(), subtask));
    throw InputError(fmt::format("name one of {}", abridge(names)));
  }
  if (!view.lineage().fingerprint(named.front()) || view.lineage().is_skipped(named.front()))
    throw InputError(fmt::format(
        "the inputs of {} are not all made, or its round is long over; `artel explain` says more", printable(name)));
  return named.front();
}

/// An earlier one may hold the user's edits.
fs::path new_folder_for(const std::string& subtask) {
  std::string stem = "debug-" + subtask.substr(0, folder_name_bytes_max);
  std::ranges::replace_if(stem, std::not_fn(task_file::is_word_character), '-');
  stem.erase(stem.find_last_not_of('-') + 1);
  fs::path folder = stem;
  for (int number = 2; fs::exists(fs::symlink_status(folder)); ++number) folder = fmt::format("{}-{}", stem, number);
  return folder;
}

/// The command's own log files often hold the cause, which its stderr then lacks.
void print_ends_of_logs(const fs::path& folder, const std::vector<std::string>& written) {
  constexpr std::size_t logs_max = 3;
  constexpr std::size_t lines_max = 8;
  constexpr std::uint64_t bytes_max = 2000;
  for (std::size_t shown = 0; const std::string& path : written) {
    const std::string name = lower_case('/' + path);
    const auto has = [&name](std::string_view part) { return name.find(part) != std::string::npos; };
    if (std::ranges::none_of(std::array{".log", "/log", ".err", "stderr"}, has)) continue;
    const FileReader file(folder / path);
    const std::uint64_t bytes = std::min(file.size(), bytes_max);
    const std::vector<std::string> lines = split(file.read_at(file.size() - bytes, bytes), "\r\n");
    if (lines.empty() || ++shown > logs_max) continue;
    print_line(printable(path) + " ends with:");
    for (const std::string& line : std::span(lines).last(std::min(lines.size(), lines_max)))
      print_line("  | " + printable(line));
  }
}

ExitCode debug(const Arguments& arguments) {
  Client client(arguments);
  Follower follower(client.connection(), find_task(client.connection(), arguments.required("ID")));
  follower.catch_up();
  const View& view = follower.view();
  const SubtaskId subtask = choose(view, arguments.required("SUBTASK"));
  const std::string name = name_of(view.task(), subtask);
  const fs::path folder = arguments.has("--output") ? fs::path(arguments.required("--output")) : new_folder_for(name);
  if (std::error_code absent; fs::exists(folder, absent) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw InputError(fmt::format("{} is there already; name a new or empty folder", printable(folder.native())));

  const Command command = command_for(view, subtask, follower.task(), "debug");
  const Failure* failure = failure_of(view, subtask);
  const RunFolder made =
      rebuild_run_folder(client.connection(), command, failure == nullptr ? std::nullopt : failure->remains,
                         client.local_stores(), folder);
  fs::path script = folder / "rerun";
  while (fs::exists(fs::symlink_status(script))) script += '_';
  NewFile file(script, true);
  file.write(rerun_script(command));
  file.keep();

  if (!made.gone.empty()) note("warning: nobody in the pool has these any longer: " + abridge(made.gone));
  if (arguments.has("--json")) {
    print_line(run_folder_json(name, folder, script, made));
  } else {
    print_line(fmt::format("{} has {} of {}{}", printable(folder.native()), counted(command.inputs.size(), "input"),
                           printable(name),
                           made.written.empty() ? "" : ", and what its failed run wrote: " + abridge(made.written)));
    print_ends_of_logs(folder, made.written);
    print_line(fmt::format("{} runs it again", printable(task_file::shell_quoted(script.native()))));
  }
  return made.gone.empty() ? ExitCode::success : ExitCode::failed;
}

}  // namespace

Subcommand debug_command() {
  return {
      "debug",
      "Bring a subtask's folder here: its inputs, what its failed run wrote, and a script that runs it",
      "artel debug last 'align[ash]'",
      {id_option(),
       {.name = "SUBTASK", .help = "One subtask, or a loop of which one has failed", .required = true},
       {.name = "--output", .value = "DIR", .help = "A new or empty folder (default: debug-SUBTASK)", .letter = "-o"},
       json_option()},
      debug};
}

}  // namespace artel::cli
