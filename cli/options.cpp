#include "cli/options.hpp"

#include <fmt/core.h>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {
namespace {

constexpr Duration heartbeat_min = 10ms;
constexpr Duration heartbeat_max = 60s;
/// Confirming a loss through another member takes some of these heartbeats.
constexpr std::uint32_t patience_min = 4;
constexpr std::uint32_t patience_max = 1000;

}  // namespace

Option json_option() { return {.name = "--json", .help = "Print JSON, for scripts"}; }

Option id_option() { return {.name = "ID", .help = "A task's id, the start of one, or `last`", .required = true}; }

Option task_option() { return {.name = "TASK", .help = "The task file", .required = true}; }

Option set_option() {
  return {.name = "--set", .value = "NAME=VALUE", .help = "Override one of the task's vars", .repeats = true};
}

Option force_option() { return {.name = "--force", .help = "Run every subtask, reusing nothing"}; }

LoadedTask load_task(const Arguments& arguments) {
  std::vector<Variable> overrides;
  for (const std::string& setting : arguments.all("--set")) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("--set: expected NAME=VALUE, not '{}'", printable(setting)));
    }
    overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1)});
  }
  return load_task_file(arguments.required("TASK"), overrides);
}

Option output_option() {
  return {.name = "--output", .value = "DIR", .help = "Where the results go (default: results)", .letter = "-o"};
}

std::string output_folder(const Arguments& arguments) { return arguments.text("--output").value_or("results"); }

Option heartbeat_option() {
  return {.name = "--heartbeat",
          .value = "DURATION",
          .help = fmt::format("Time between signs of life, the same across the pool (default: {})",
                              format_duration(Timing{}.heartbeat))};
}

Option patience_option() {
  return {.name = "--patience",
          .value = "N",
          .help = fmt::format("Heartbeats that a node may miss before it is lost (default: {})", Timing{}.patience)};
}

Timing timing_of(const Arguments& arguments) {
  return {.heartbeat = arguments.duration("--heartbeat", heartbeat_min, heartbeat_max).value_or(Timing{}.heartbeat),
          .patience = arguments.count("--patience", patience_min, patience_max).value_or(Timing{}.patience)};
}

std::string pool_file(const Arguments& arguments, Role role) {
  if (arguments.has("--pool")) return arguments.required("--pool");
  throw InputError(
      fmt::format("no pool is named; give --pool or set ARTEL_POOL to the {}.pool that `artel init` made{}",
                  to_string(role), role == Role::user ? ", or let `artel run` start a pool of its own" : ""));
}

}  // namespace artel::cli
