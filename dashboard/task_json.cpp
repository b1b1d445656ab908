#include "dashboard/task_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <unordered_set>

#include "cli/json.hpp"
#include "cli/json_values.hpp"
#include "lib/client/log_reader.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t changes_per_page_max = 10'000;
constexpr std::size_t logs_shown_max = 8;
constexpr std::size_t log_bytes_shown_max = std::size_t{64} * 1024;

Json subtask_json(const Graph& graph, const DrawnGraph& drawn, std::size_t position) {
  const SubtaskId subtask = drawn.subtasks()[position];
  constexpr std::array kinds{"command", "junction", "placeholder"};
  Json json;
  json["name"] = graph.is_junction(subtask) ? Json() : Json(name_of(graph.task(), subtask));
  json["kind"] = kinds.at(index_of(graph[subtask].kind));
  json["rule"] = index_of(graph[subtask].rule);
  json["parents"] = drawn.parents_of(position);
  return json;
}

Json run_json(const Timeline::Run& run, std::size_t id, std::size_t position) {
  Json json;
  json["id"] = id;
  json["subtask"] = position;
  json["lane"] = run.lane;
  json["row"] = run.row;
  json["start"] = to_seconds(run.start);
  json["end"] = seconds_or_null(run.end);
  json["command_time"] = seconds_or_null(run.command_time);
  json["outcome"] = to_string(run.outcome);
  json["superseded_at"] = seconds_or_null(run.superseded_at);
  json["reason"] = or_null(run.reason);
  return json;
}

Json step_json(const Timeline::Step& step) {
  constexpr std::array states{"member", "lost", "left"};
  return {{"lane", step.lane},
          {"time", to_seconds(step.time)},
          {"state", states.at(index_of(step.liveness))},
          {"cores", step.cores}};
}

Json transfer_json(const TimelineFollower& follower, const Timeline::Transfer& transfer) {
  const Timeline::Content& content = follower.timeline().content_of(transfer);
  return {{"lane", transfer.lane},
          {"from", follower.source_of(transfer)},
          {"start", to_seconds(transfer.start)},
          {"end", to_seconds(transfer.end)},
          {"file", or_null(content.path)},
          {"bytes", content.path.empty() ? Json() : Json(content.size)}};
}

/// The commands that pass the test, as inclusive ranges of positions.
template <class Test>
Json ranges_of(const WatchedTask& task, Test test) {
  std::vector<std::array<std::size_t, 2>> ranges;
  for (std::size_t position = 0; position < task.drawn().subtasks().size(); ++position) {
    const SubtaskId subtask = task.drawn().subtasks()[position];
    if (!task.view().graph().is_command(subtask) || !test(subtask)) continue;
    if (ranges.empty() || ranges.back()[1] + 1 != position) ranges.push_back({position, position});
    ranges.back()[1] = position;
  }
  return ranges;
}

void add_changes(Json& json, const WatchedTask& task, std::span<const Timeline::Change> changes) {
  using Of = Timeline::Change::Of;
  const Timeline& timeline = task.follower().timeline();
  for (const char* list : {"steps", "runs", "transfers", "marks"}) json[list] = Json::array();
  std::unordered_set<std::uint32_t> told_runs;
  for (const auto [of, index] : changes) {
    if (of == Of::step) json["steps"].push_back(step_json(timeline.steps()[index]));
    if (of == Of::transfer) json["transfers"].push_back(transfer_json(task.follower(), timeline.transfers()[index]));
    if (of == Of::mark) json["marks"].push_back(Json::parse(event_json(timeline.marks()[index])));
    if (of != Of::run || !told_runs.insert(index).second) continue;
    const Timeline::Run& run = timeline.runs()[index];
    const std::optional<SubtaskId> subtask = task.view().graph().find(run.subtask);
    if (const auto position = subtask ? task.drawn().position_of(*subtask) : std::nullopt)
      json["runs"].push_back(run_json(run, index, *position));
  }
}

}  // namespace

std::string graph_json(const WatchedTask& task) {
  const Graph& graph = task.view().graph();
  Json json{{"edition", task.edition()}, {"rules", Json::array()}, {"subtasks", Json::array()}};
  for (const Rule& rule : graph.task().rules) {
    json["rules"].push_back({{"name", rule.name}, {"run", rule.run}, {"cores", rule.needs.cores}});
  }
  Json& subtasks = json["subtasks"];
  for (std::size_t position = 0; position < task.drawn().subtasks().size(); ++position)
    subtasks.push_back(subtask_json(graph, task.drawn(), position));
  return dump(json);
}

TimelinePage timeline_page(const WatchedTask& task, const std::string& cursor) {
  const Timeline& timeline = task.follower().timeline();
  const Follower& follower = task.follower().follower();
  const std::string edition = fmt::format("{}-", task.edition());
  std::size_t from = 0;
  if (cursor.starts_with(edition)) std::from_chars(&cursor[edition.size()], cursor.data() + cursor.size(), from);
  from = std::min(from, timeline.changes().size());
  const std::size_t to = std::min(from + changes_per_page_max, timeline.changes().size());
  const bool more = to < timeline.changes().size() || !follower.is_caught_up();

  Json json{{"edition", task.edition()},
            {"cursor", edition + std::to_string(to)},
            {"more", more},
            {"status", Json::parse(status_json(task.status()))},
            {"lanes", Json::array()}};
  for (const Timeline::Lane& lane : timeline.lanes())
    json["lanes"].push_back({{"agent", lane.agent}, {"rows", lane.rows}});
  add_changes(json, task, std::span(timeline.changes()).subspan(from, to - from));

  const Lineage& lineage = task.view().lineage();
  const Progress& progress = task.status().progress;
  const auto is_reused = [&](SubtaskId subtask) {
    return lineage.standing(subtask).is_cached_run() && !lineage.is_needed(subtask);
  };
  const auto is_skipped = [&](SubtaskId subtask) { return lineage.is_doomed(subtask) || lineage.is_skipped(subtask); };
  json["reused"] = progress.reused > 0 ? ranges_of(task, is_reused) : Json::array();
  json["skipped"] = progress.skipped > 0 ? ranges_of(task, is_skipped) : Json::array();
  return {dump(json), !more && follower.ending()};
}

std::string logs_json(Connection& connection, const WatchedTask& task, const std::string& subtask) {
  std::optional<Selection> selection;
  try {
    selection.emplace(task.view(), subtask);
  } catch (const InputError& error) {
    throw NotFound(error.what());
  }
  if (!selection->is_single()) throw InputError(fmt::format("'{}' is a loop; name one of its subtasks", subtask));

  struct Tail {
    LogChunk of;
    Excerpt excerpt;
  };
  std::deque<Tail> tails;
  LogReader(connection, task.id(), task.view(), *selection, [&tails](const LogChunk& chunk) {
    if (chunk.bytes.empty()) return;
    if (tails.empty() || tails.back().of.log != chunk.log) tails.push_back({chunk});
    if (tails.size() > logs_shown_max) tails.pop_front();
    Excerpt& excerpt = tails.back().excerpt;
    if (chunk.cut > 0) excerpt = {excerpt.end() + chunk.cut};
    excerpt.bytes += chunk.bytes;
    excerpt.keep_last(log_bytes_shown_max);
  }).read(true);

  Json json = Json::array();
  for (const Tail& tail : tails)
    json.push_back(Json::parse(log_json(tail.of, tail.excerpt.bytes, tail.excerpt.offset)));
  return dump(json);
}

}  // namespace artel::cli
