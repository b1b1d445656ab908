#include "dashboard/task_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "cli/json.hpp"
#include "cli/json_values.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t changes_per_page_max = 10'000;
constexpr std::size_t rules_shown_max = 100;
constexpr std::size_t rounds_shown_max = 500;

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

Json run_json(const Timeline::Run& run, std::size_t id, std::size_t position, std::uint32_t cores) {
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
  json["cores"] = cores;
  if (run.resumed > 0s) json["resumed"] = to_seconds(run.resumed);
  if (run.kept_until) json["kept_until"] = to_seconds(*run.kept_until);
  for (const Timeline::Save& save : run.saves)
    json["checkpoints"].push_back({{"time", to_seconds(save.time)}, {"saved", to_seconds(save.work)}});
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
      json["runs"].push_back(run_json(run, index, *position, task.view().graph().needs(*subtask).cores));
  }
}

/// In the task file's order, unless there are too many, as in an imported trace.
std::vector<RuleStats> busiest_rules(const WatchedTask& task) {
  std::vector<RuleStats> stats = task.stats();
  if (stats.size() <= rules_shown_max) return stats;
  std::ranges::partial_sort(stats, stats.begin() + rules_shown_max, std::greater{}, &RuleStats::wall);
  stats.resize(rules_shown_max);
  return stats;
}

/// Evenly spread, with the first and the last.
std::vector<std::pair<Round, const JudgeLines::Lines*>> sample_rounds(const JudgeLines& lines, std::size_t loop) {
  std::vector<std::pair<Round, const JudgeLines::Lines*>> all;
  for (const auto& [round, printed] : lines.by_round()) {
    if (loop_of(round) == loop) all.emplace_back(round, &printed);
  }
  if (all.size() <= rounds_shown_max) return all;
  for (std::size_t place = 0; place < rounds_shown_max; ++place)
    all[place] = all[place * (all.size() - 1) / (rounds_shown_max - 1)];
  all.resize(rounds_shown_max);
  return all;
}

/// Without a line whose beginning is cut off, unless there is no other.
std::string whole_lines_of(const Excerpt& text) {
  const std::size_t newline = text.bytes.find('\n');
  return text.offset > 0 && newline < text.bytes.size() - 1 ? text.bytes.substr(newline + 1) : text.bytes;
}

}  // namespace

std::string graph_json(const WatchedTask& task) {
  const Graph& graph = task.view().graph();
  Json json{{"edition", task.edition()}, {"rules", Json::array()}, {"subtasks", Json::array()}};
  for (const Rule& rule : graph.task().rules) {
    json["rules"].push_back(
        {{"name", rule.name}, {"run", rule.run}, {"cores", rule.needs.cores}, {"memory", rule.needs.memory}});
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
            {"user", task.status().summary.user},
            {"waiting", or_null(task.waiting())},
            {"shunned", Json::parse(shunned_json(task.shunned()))},
            {"stats", Json::parse(stats_json(busiest_rules(task)))},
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
  return {dump(json), json["cursor"], !more && follower.ending()};
}

std::string shunned_json(const std::vector<Shunned>& shunned) {
  Json json = Json::array();
  for (const auto& [agent, rule, reason, stderr_tail] : shunned)
    json.push_back({{"agent", agent}, {"rule", rule}, {"reason", reason}, {"stderr", stderr_tail}});
  return dump(json);
}

std::string rounds_json(WatchedTask& task, TimePoint until) {
  Json json{{"more", !task.judge_lines().read(until)}, {"loops", Json::array()}};
  for (const UntilLoop& loop : task.view().task().loops) {
    const auto sample = sample_rounds(task.judge_lines(), json["loops"].size());
    std::unordered_map<SubtaskKey, std::optional<Duration>> ends;
    for (const auto& [round, lines] : sample) ends[lines->log.subtask];
    for (const Timeline::Run& run : task.follower().timeline().runs()) {
      if (const auto end = ends.find(run.subtask); end != ends.end()) end->second = run.end.value_or(run.start);
    }
    Json rounds = Json::array();
    for (const auto& [round, lines] : sample) {
      rounds.push_back({{"round", number_of(round)},
                        {"subtask", lines->subtask},
                        {"time", seconds_or_null(ends.at(lines->log.subtask))},
                        {"text", whole_lines_of(lines->text)}});
    }
    json["loops"].push_back({{"variable", loop.variable}, {"rounds", std::move(rounds)}});
  }
  return dump(json);
}

}  // namespace artel::cli
