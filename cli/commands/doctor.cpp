#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/commands/commands.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/json_values.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr std::array check_state_names{"ok", "warning", "problem"};

void report_checks(const std::vector<Check>& checks, const Arguments& arguments) {
  Json json = Json::array();
  std::vector<Row> rows;
  for (const auto& [state, subject, detail] : checks) {
    const char* name = check_state_names.at(static_cast<std::size_t>(state));
    json.push_back({{"state", name}, {"subject", subject}, {"detail", detail}});
    rows.push_back({name, printable(subject), printable(detail)});
  }
  arguments.has("--json") ? print_line(dump(json)) : print(tabulate(rows));
}

/// Adds to the checks. False if no board can be reached.
bool check_pool(const std::string& file, const std::filesystem::path& dir, std::vector<Check>& checks) try {
  const Pool pool = load_pool(file);
  checks.push_back({Check::State::ok, "pool file",
                    fmt::format("{} is for the {} '{}'", file, to_string(pool.own.role), pool.own.name)});
  WayChecks ways = check_ways(pool, dir);
  std::ranges::move(ways.checks, std::back_inserter(checks));
  return ways.reaches_a_board;
} catch (const Error& error) {
  checks.push_back({Check::State::problem, "pool", error.what()});
  return false;
}

ExitCode doctor(const Arguments& arguments) {
  const std::filesystem::path dir = arguments.text("--dir").value_or(".");
  std::vector<Check> checks = check_machine(dir);
  const std::optional<std::string> file = arguments.text("--pool");
  if (!file) checks.push_back({Check::State::ok, "pool", "none is named; give --pool to check the way to one"});
  const bool is_cut_off = file && !check_pool(*file, dir, checks);
  report_checks(checks, arguments);
  if (is_cut_off) return ExitCode::unreachable;
  return std::ranges::count(checks, Check::State::problem, &Check::state) > 0 ? ExitCode::failed : ExitCode::success;
}

}  // namespace

Subcommand doctor_command() {
  return {"doctor",
          "Check this machine and its way to the boards and the agents, and say what to do",
          "artel doctor --pool lab/agent.pool --dir agent",
          {{"--dir", "DIR", "Where a daemon keeps its files, or is to (default: this folder)"}, json_option()},
          doctor};
}

}  // namespace artel::cli
