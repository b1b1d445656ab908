#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/log_printer.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/follower.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

/// Why some or all of the subtasks have no log. Empty if that needs no word.
std::string explain_absence(const View& view, const Selection& selection, bool has_found_any) {
  const std::vector<SubtaskId> subtasks = selection.subtasks();
  const Lineage& lineage = view.lineage();
  std::vector<SubtaskId> reused = subtasks;
  std::erase_if(reused, [&](SubtaskId subtask) {
    return !lineage.standing(subtask).is_cached_run() || lineage.is_needed(subtask);
  });
  if (reused.size() == 1) {
    return fmt::format("{} was reused from an earlier task, so it has no log in this one",
                       printable(name_of(view.task(), reused.front())));
  }
  if (!reused.empty()) {
    return fmt::format("{} subtasks were reused from earlier tasks, so they have no logs in this one", reused.size());
  }
  if (has_found_any) return {};
  const auto has_run = [&](SubtaskId subtask) {
    return view.graph()[subtask].is_retired || lineage.is_pinned(subtask) || !lineage.receipts(subtask).empty() ||
           !view.claims().open_runs(subtask).empty();
  };
  return std::ranges::any_of(subtasks, has_run) ? "nothing has been printed" : "nothing has run, so there is no log";
}

LogPrinter::Style style_for(const Arguments& arguments, const Selection& selection) {
  if (arguments.has("--json")) return LogPrinter::Style::json;
  return selection.is_single() ? LogPrinter::Style::bytes : LogPrinter::Style::labelled;
}

ExitCode logs(const Arguments& arguments) {
  const bool follows = arguments.has("--follow");
  Client client(arguments);
  const Summary summary = find_task(client.connection(), arguments.required("ID"));
  client.connection().ride_out_outages(follows);
  Follower follower(client.connection(), summary);
  follower.catch_up();

  Selection selection(follower.view(), arguments.text("SUBTASK"));
  LogPrinter printer(style_for(arguments, selection));
  LogReader reader(client.connection(), summary.task, follower.view(), selection,
                   std::bind_front(&LogPrinter::show, &printer));
  while (follows && !follower.ending() && !selection.is_finished()) {
    reader.read(false);
    follower.read();
  }
  reader.read(true);
  const std::string absence = explain_absence(follower.view(), selection, reader.has_found_any());
  if (!absence.empty()) note(absence);
  return ExitCode::success;
}

}  // namespace

Subcommand logs_command() {
  return {"logs",
          "Print what a task's commands have written to stdout and stderr",
          "artel logs last 'step[3,7]' -f",
          {id_option(),
           {"SUBTASK", "", "One subtask, or a name without brackets for all of its loop (default: every subtask)"},
           {"--follow", "", "Go on printing until those subtasks have ended", "-f"},
           json_option()},
          logs};
}

}  // namespace artel::cli
