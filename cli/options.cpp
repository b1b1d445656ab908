#include "cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "agent/host/run/environment.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/client/leftovers.hpp"
#include "lib/client/results.hpp"
#include "lib/net/address.hpp"
#include "lib/net/pool.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/named_resources.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/load/pitfalls.hpp"
#include "lib/task/names.hpp"

namespace artel::cli {
namespace {

constexpr Duration heartbeat_min = 10ms;
constexpr Duration heartbeat_max = 60s;
/// Confirming a loss through another member takes some of these heartbeats.
constexpr std::uint32_t patience_min = 4;
constexpr std::uint32_t patience_max = 1000;

LoadedTask load_named(const Arguments& arguments, const std::vector<std::string>& made) {
  if (!arguments.has("TASK")) throw InputError("name a TASK file, or give a command after `--`");
  std::vector<Variable> overrides;
  for (const std::string& file : arguments.all("--params"))
    std::ranges::move(load_overrides(file), std::back_inserter(overrides));
  for (const std::string& setting : arguments.all("--set")) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("--set: expected NAME=VALUE, not '{}'", printable(setting)));
    }
    overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1)});
  }
  return load_task_file(arguments.required("TASK"), overrides, made);
}

LoadedTask load_typed(const Arguments& arguments, const std::vector<std::string>& made) {
  const OneLiner line{arguments.all("COMMAND"), arguments.all("--each"), arguments.all("--reads"),
                      arguments.all("--writes")};
  if (arguments.has("TASK") || line.command.empty() || line.command.front().empty()) {
    throw InputError("give one task file, or else a command after `--`, as in: --each i=1..9 -- echo '$i'");
  }
  for (const char* option : {"--set", "--params"}) {
    if (arguments.has(option))
      throw InputError(fmt::format("{} is for a task file's vars; write the value into the command", option));
  }
  return load_one_liner(line, std::filesystem::current_path(), made);
}

/// What an earlier version of the task left can be told only once its outputs are known, so that takes a second
/// reading.
LoadedTask without_leftovers(LoadedTask loaded, const std::vector<std::string>& targets) {
  Leftovers leftovers(loaded.task, loaded.folder);
  if (leftovers.empty()) return targets.empty() ? std::move(loaded) : loaded.reload({}, targets);
  const auto note_hidden = [&](const Task& without) {
    std::set<std::string_view> shipped;
    for (const File& file : without.files) shipped.insert(file.path);
    std::vector<std::string> passed_over;
    for (const File& file : loaded.task.files) {
      if (!file.maker && !shipped.contains(file.path) && leftovers.visibility_of(file.path) != Visibility::shown)
        passed_over.push_back(file.path);
    }
    // A task that grows may yet make them again. If not, its delivery names them.
    if (passed_over.empty() || without.grows()) return;
    note(fmt::format("globs pass over {} of this task: {}", counted(passed_over.size(), "old result"),
                     abridge(passed_over)));
  };
  try {
    LoadedTask again = loaded.reload(std::bind_front(&Leftovers::visibility_of, &leftovers), targets);
    if (targets.empty()) note_hidden(again.task);
    return again;
  } catch (const InputError&) {
    note_hidden({});
    throw;
  }
}

/// A subtask of a loop that is not yet known can be told only by its rule.
void require_subtask(const Task& task, const std::string& name) {
  task_file::Suggestion suggestion(name);
  for (const SubtaskId id : task.subtasks.ids()) {
    const SubtaskKind kind = task.subtasks[id].kind;
    const std::string& rule = task.rule_of(id).name;
    if (kind != SubtaskKind::junction && is_named(task, id, name)) return;
    if (kind == SubtaskKind::placeholder && name.starts_with(rule + '[')) return;
  }
  for (const Rule& rule : task.rules) suggestion.consider(rule.name);
  for (const SubtaskId id : task.subtasks.ids()) suggestion.consider(name_of(task, id));
  throw InputError(printable(
      fmt::format("--rerun: the task has no subtask {}; {}", task_file::quote(name),
                  suggestion.or_else("name a key under 'subtasks', or one with its values, like 'align[ash]'"))));
}

std::vector<std::string> variables_named(const Arguments& arguments, const char* option) {
  for (const std::string& name : arguments.all(option)) {
    if (is_variable_name(name) && !name.starts_with("ARTEL_")) continue;
    // What follows a '=' may be the secret itself.
    throw InputError(
        fmt::format("{}: expected the name of one variable, other than ARTEL_..., not '{}'", option,
                    printable(name.substr(0, name.find('=')) + (name.find('=') == std::string::npos ? "" : "=..."))));
  }
  return arguments.all(option);
}

}  // namespace

Option json_option() { return {.name = "--json", .help = "Print JSON, for scripts"}; }

Option id_option() { return {.name = "ID", .help = "A task's id, the start of one, or `last`", .required = true}; }

Option set_option() {
  return {.name = "--set", .value = "NAME=VALUE", .help = "Override one of the task's vars or params", .repeats = true};
}

Option params_option() {
  return {.name = "--params",
          .value = "FILE",
          .help = "Override vars and params from a YAML or JSON file",
          .repeats = true};
}

std::vector<Option> posting_options(const std::vector<Option>& own) {
  std::vector<Option> options{
      {.name = "TASK", .help = "The task file"},
      {.name = "COMMAND", .help = "In place of a task file, after --: a program and its arguments", .repeats = true},
      {.name = "--each",
       .value = "LOOP",
       .help = "Repeat COMMAND over i=1..9, x=a,b, 'data/$f.txt' or a sheet",
       .repeats = true},
      {.name = "--reads", .value = "PATH", .help = "A file, folder or glob that COMMAND reads", .repeats = true},
      {.name = "--writes", .value = "PATH", .help = "A file, or a folder/, that COMMAND makes", .repeats = true},
      set_option(),
      params_option(),
      {"--priority", "N", "Among your own tasks, the higher goes first (default: the task's, or 0)"},
      {.name = "--force", .help = "Run every subtask, reusing nothing"},
      {.name = "--rerun", .value = "SUBTASK", .help = "Reuse nothing for this subtask or loop", .repeats = true},
      {.name = "--target",
       .value = "PATH_OR_SUBTASK",
       .help = "Run only what this needs, and make it the result",
       .repeats = true},
      {.name = "--fail-fast", .help = "End the task as soon as one subtask fails"}};
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

LoadedTask load_task(const Arguments& arguments, const std::vector<std::string>& made) {
  const bool is_one_liner = std::ranges::any_of(std::array{"COMMAND", "--each", "--reads", "--writes"},
                                                [&](const char* name) { return arguments.has(name); });
  LoadedTask loaded = without_leftovers(is_one_liner ? load_typed(arguments, made) : load_named(arguments, made),
                                        arguments.all("--target"));
  for (const std::string& remark : loaded.remarks) note("warning: " + printable(remark));
  for (const FileId result : loaded.task.results) refuse_own_path(loaded.task.files[result].path);
  const auto is_given = [passed = arguments.all("--pass-env")](std::string_view name) {
    return is_given_by_agents(name) || std::ranges::count(passed, name) > 0;
  };
  for (const std::string& warning : find_pitfalls(loaded.task, loaded.folder, is_given)) note("warning: " + warning);
  loaded.task.fail_fast = arguments.has("--fail-fast");
  if (const auto priority = arguments.integer("--priority", -priority_max, priority_max))
    loaded.task.priority = *priority;
  loaded.task.forced = arguments.has("--force");
  loaded.task.rerun = arguments.all("--rerun");
  for (const std::string& name : loaded.task.rerun)
    require_subtask(loaded.task.has_targets ? loaded.reload({}, {}).task : loaded.task, name);
  return loaded;
}

Option output_option() {
  return {.name = "--output", .value = "DIR", .help = "Where the results go (default: results)", .letter = "-o"};
}

std::string output_folder(const Arguments& arguments) { return arguments.text("--output").value_or("results"); }

Option resource_option() {
  return {.name = "--resource",
          .value = "NAME=N",
          .help = "So many of something that runs take turns at, such as licences; repeat for more",
          .repeats = true};
}

std::vector<NamedCount> named_resources(const Arguments& arguments) {
  return task_file::in_file("--resource",
                            [&] { return task_file::parse_named_resources(arguments.all("--resource")); });
}

Option pass_env_option() {
  return {.name = "--pass-env",
          .value = "NAME",
          .help = "Let commands see this variable too; repeat for more",
          .repeats = true};
}

std::vector<std::string> passed_variables(const Arguments& arguments) {
  return variables_named(arguments, "--pass-env");
}

std::vector<std::string> secret_variables(const Arguments& arguments) {
  std::vector<std::string> names = variables_named(arguments, "--secret");
  for (const std::string& name : names) {
    if (is_given_by_agents(name) || std::ranges::count(arguments.all("--pass-env"), name) > 0)
      throw InputError(fmt::format(
          "every command gets {}, so it cannot be a secret; use another variable, or drop its --pass-env", name));
  }
  return names;
}

std::vector<std::string> secrets_of(const Task& task) {
  std::set<std::string> names;
  for (const RuleId rule : rules_in_use(task))
    names.insert(task.rules[rule].secrets.begin(), task.rules[rule].secrets.end());
  return {names.begin(), names.end()};
}

Option verbose_option() {
  return {.name = "--verbose",
          .help = "Tell of every reshuffle, and not only of those that a fault caused",
          .letter = "-v"};
}

Option heartbeat_option(Role daemon) {
  const std::string usual = daemon == Role::board ? format_duration(Timing{}.heartbeat) : "the board's";
  return {"--heartbeat", "DURATION", fmt::format("Time between signs of life (default: {})", usual)};
}

Option patience_option(Role daemon) {
  const std::string usual = daemon == Role::board ? std::to_string(Timing{}.patience) : "the board's";
  return {"--patience", "N", fmt::format("Heartbeats that a node may miss before it is lost (default: {})", usual)};
}

std::optional<Duration> heartbeat_of(const Arguments& arguments) {
  return arguments.duration("--heartbeat", heartbeat_min, heartbeat_max);
}

std::optional<std::uint32_t> patience_of(const Arguments& arguments) {
  return arguments.count("--patience", patience_min, patience_max);
}

std::string pool_file(const Arguments& arguments, Role role) {
  if (arguments.has("--pool")) return arguments.required("--pool");
  throw InputError(
      fmt::format("no pool is named; give --pool or set ARTEL_POOL to the {}.pool that `artel init` made{}",
                  to_string(role), role == Role::user ? ", or let `artel run` start a pool of its own" : ""));
}

void require_diallable(const Address& board, const std::string& option) {
  if (const HostPort place = parse_address(board); place.port != 0 && !place.is_wildcard()) return;
  throw InputError(fmt::format("{}: nobody can dial '{}'; give the host and port at which agents reach the board",
                               option, printable(board)));
}

}  // namespace artel::cli
