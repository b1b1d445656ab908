#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/explanation.hpp"
#include "cli/follow.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/sale.hpp"
#include "cli/task_waits.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

Row row_of(const Finding& finding) {
  const std::string more = finding.alike > 0 ? fmt::format(" (and {} more)", finding.alike) : "";
  return {printable(finding.subtask) + more, std::string(label_of(finding.question)), printable(finding.answer)};
}

/// Empty where there is no choice to explain.
std::string table_of(const std::vector<Ranking>& rankings) {
  constexpr std::size_t agents_shown_max = 10;
  std::vector<Row> rows{{"FIT FOR", "RANK", "AGENT", "LOAD", "DISTANCE", "SCORE"}};
  for (const Ranking& ranking : rankings) {
    if (ranking.agents.size() < 2) continue;
    for (std::size_t rank = 0; rank < std::min(ranking.agents.size(), agents_shown_max); ++rank) {
      const auto& [name, fit] = ranking.agents[rank];
      rows.push_back({printable(ranking.rule), std::to_string(rank + 1), printable(name),
                      fmt::format("{:.2f}", fit.load), fmt::format("{:.2f}", fit.distance),
                      fmt::format("{:.4f}", fit.score())});
    }
  }
  return rows.size() > 1 ? "\n" + tabulate(rows) : "";
}

ExitCode explain(const Arguments& arguments) {
  Client client(arguments);
  const Summary summary = find_task(client.connection(), arguments.required("ID"));
  Follower follower(client.connection(), summary);
  const Task& task = follower.view().task();
  const std::vector<AgentInfo> agents = list_agents(client.connection());
  const auto sale = task.budget ? client.connection().ask<Page>(Read{summary.task}).sale : std::nullopt;
  EarlierTasks earlier(&client.connection(), summary.name, summary.task);
  const Explainer explainer(follower, agents_open_to(task, sale, agents), earlier);
  note_damage(follower);
  const std::optional<std::string> subtask = arguments.text("SUBTASK");
  std::vector<Finding> findings = subtask ? explainer.of(*subtask) : explainer.of_task();
  Status status = follower.status();
  if (!follower.ending()) status.queue = read_queue(client.connection(), {follower.task()});
  add_waits_of_task(findings, subtask.value_or(task.name), follower, agents, status.queue);
  if (arguments.has("--json")) {
    print_line(findings_json(status, findings, explainer.rankings(subtask)));
    return ExitCode::success;
  }
  if (!subtask)
    print_line(follower.ending() ? describe_ending(status)
                                 : fmt::format("{} is {}: {}", printable(status.summary.name),
                                               to_string(status.summary.state), describe_progress(status)));
  std::vector<Row> rows;
  std::ranges::transform(findings, std::back_inserter(rows), row_of);
  print(tabulate(rows) + (subtask ? "" : tabulate_bids(status)) + table_of(explainer.rankings(subtask)));
  return ExitCode::success;
}

}  // namespace

Subcommand explain_command() {
  return {"explain",
          "Say why a task or subtask waits, failed, ran again or was not reused, and which agents fit it",
          "artel explain last 'align[liver]'",
          {id_option(), {.name = "SUBTASK", .help = "One subtask, or the name of a whole loop"}, json_option()},
          explain};
}

}  // namespace artel::cli
