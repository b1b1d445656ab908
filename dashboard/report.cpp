#include "dashboard/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "cli/json.hpp"
#include "cli/json_values.hpp"
#include "dashboard/log_tails.hpp"
#include "dashboard/task_json.hpp"
#include "dashboard/web/single_file.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t reported_subtasks_max = 100'000;
constexpr std::size_t explained_subtasks_max = 2'000;
constexpr std::size_t reported_bytes_per_log_max = std::size_t{16} * 1024;
constexpr std::size_t reported_log_bytes_max = std::size_t{4} * 1024 * 1024;
constexpr std::size_t report_bytes_max = std::size_t{100} * 1024 * 1024;

void require_a_small_task(const Summary& summary, std::size_t subtasks) {
  if (subtasks <= reported_subtasks_max) return;
  throw InputError(fmt::format("the task has {} subtasks, and a report holds up to {}; use `artel trace {}`", subtasks,
                               reported_subtasks_max, to_string(summary.task)));
}

std::string object_of(const std::map<std::string, std::string>& members) {
  std::vector<std::string> pairs;
  pairs.reserve(members.size());
  for (const auto& [name, json] : members) pairs.push_back(dump(name) + ':' + json);
  return fmt::format("{{{}}}", fmt::join(pairs, ","));
}

std::string timeline_pages(const WatchedTask& task) {
  std::vector<std::string> pages;
  for (TimelinePage page; !page.is_last;) {
    page = timeline_page(task, page.cursor);
    pages.push_back(std::move(page.json));
  }
  return fmt::format("[{}]", fmt::join(pages, ","));
}

/// Those with a run that was wasted.
std::unordered_set<SubtaskId> troubled_subtasks(const WatchedTask& task) {
  std::unordered_set<SubtaskId> troubled;
  for (const Timeline::Run& run : task.follower().timeline().runs()) {
    if (const auto subtask = task.view().graph().find(run.subtask); subtask && run.is_wasted())
      troubled.insert(*subtask);
  }
  return troubled;
}

/// Of the troubled subtasks first, and then of those that did not run.
std::string explanations(const WatchedTask& task, const std::unordered_set<SubtaskId>& troubled) {
  std::map<std::string, std::string> all;
  for (const bool is_troubled : {true, false}) {
    for (const SubtaskId subtask : task.drawn().subtasks()) {
      if (all.size() == explained_subtasks_max) break;
      if (!task.view().graph().is_command(subtask) || troubled.contains(subtask) != is_troubled) continue;
      const SignedReceipt standing = task.view().lineage().standing(subtask);
      if (is_troubled || !standing.is_success() || standing.is_cached_run() || standing->vote)
        all[name_of(task.view().task(), subtask)] = findings_json(task.explain(subtask));
    }
  }
  return object_of(all);
}

}  // namespace

Report make_report(Connection& connection, const Summary& summary) {
  if (!has_ended(summary.state)) {
    throw InputError(
        fmt::format("task {0} has not ended; run `artel wait {0}` first, or watch it with `artel dashboard`",
                    to_string(summary.task)));
  }
  require_a_small_task(summary, summary.subtasks);
  WatchedTask task(connection, summary);
  while (!task.follower().follower().ending()) task.refresh({});
  require_a_small_task(summary, task.view().graph().commands());

  const std::unordered_set<SubtaskId> troubled = troubled_subtasks(task);
  LogTails logs(connection, task, reported_bytes_per_log_max, reported_log_bytes_max);
  const bool has_all_logs = logs.read([&](SubtaskId subtask) {
    return troubled.contains(subtask);
  }) && logs.read([&](SubtaskId subtask) { return !troubled.contains(subtask) && task.drawn().position_of(subtask); });

  Report report{web::page_in_one_file(object_of({{"graph", graph_json(task)},
                                                 {"timeline", timeline_pages(task)},
                                                 {"rounds", rounds_json(task, TimePoint::max())},
                                                 {"explain", explanations(task, troubled)},
                                                 {"logs", object_of(logs.json())},
                                                 {"has_all_logs", dump(has_all_logs)}})),
                has_all_logs};
  if (report.html.size() > report_bytes_max) {
    throw InputError(fmt::format("the report would take {}, and its limit is {}; use `artel trace {}`",
                                 format_size(report.html.size()), format_size(report_bytes_max),
                                 to_string(summary.task)));
  }
  return report;
}

}  // namespace artel::cli
