#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::vector<RuleStats> read_stats(Follower& follower) {
  StatsByRule stats;
  while (!follower.is_caught_up()) {
    for (const TaskEvent& event : follower.read()) stats.take_in(event);
  }
  return stats.of(follower.view().task());
}

std::string table_of(const std::vector<RuleStats>& all) {
  std::vector<Row> rows{{"RULE", "RUNS", "WALL", "LONGEST", "CPU", "PEAK MEMORY", "READ", "WRITTEN"}};
  for (const auto& [rule, runs, wall, longest, usage] : all) {
    rows.push_back({printable(rule), std::to_string(runs), format_duration(wall), format_duration(longest),
                    format_duration(usage.cpu), format_size(usage.peak_memory), format_size(usage.read_bytes),
                    format_size(usage.written_bytes)});
  }
  return all.empty() ? "no command has ended in this task; those that it reuses ran in earlier ones\n" : tabulate(rows);
}

ExitCode stats(const Arguments& arguments) {
  Client client(arguments);
  Follower follower(client.connection(), find_task(client.connection(), arguments.required("ID")));
  const std::vector<RuleStats> all = read_stats(follower);
  note_damage(follower);
  arguments.has("--json") ? print_line(stats_json(all)) : print(table_of(all));
  return ExitCode::success;
}

}  // namespace

Subcommand stats_command() {
  return {"stats",
          "Show the time, memory and bytes that each rule's runs took",
          "artel stats last",
          {id_option(), json_option()},
          stats};
}

}  // namespace artel::cli
