#include "cli/json.hpp"

#include "cli/deadline.hpp"
#include "cli/json_values.hpp"
#include "cli/node_facts.hpp"
#include "cli/phrases.hpp"
#include "cli/sale.hpp"
#include "lib/graph/shape.hpp"

namespace artel::cli {
namespace {

void add_forecast(Json& json, const Status& status) {
  json["forecast"] = seconds_or_null(status.progress.forecast);
  json["deadline"] = seconds_or_null(status.progress.deadline);
  json["outlook"] = or_null(std::string(outlook_of(status)));
}

Json to_json(const market::Bid& bid, const market::Sale& sale) {
  const auto if_quoted = [&bid](auto value) { return bid.hindrance.empty() ? Json(value) : Json(); };
  return {{"provider", bid.provider},
          {"cluster", or_null(bid.cluster)},
          {"price", if_quoted(units_of(bid.price))},
          {"price_millionths", if_quoted(bid.price)},
          {"finish", if_quoted(to_seconds(sale.at + bid.takes))}};
}

void add_terms(Json& json, const Status& status) {
  if (status.budget) json["budget"] = units_of(*status.budget);
  if (!status.sale || !status.sale->award) return;
  json["award"] = to_json(status.sale->award->bid, *status.sale);
  json["award"].update(
      {{"broker", status.sale->broker}, {"sale", status.sale->number}, {"time", to_seconds(status.sale->at)}});
}

Json bids_of(const Status& status) {
  Json bids = Json::array();
  if (!status.sale) return bids;
  for (const market::Bid& bid : status.sale->bids) {
    bids.push_back(to_json(bid, *status.sale));
    bids.back()["verdict"] = verdict_on(bid, status);
  }
  return bids;
}

Json to_json(const market::Participant& participant) {
  return {{"cluster", or_null(participant.cluster)},
          {"price", participant.cluster.empty() ? Json() : Json(units_of(participant.price))},
          {"pricing", or_null(participant.pricing)},
          {"serves", participant.serves},
          {"policy", or_null(participant.policy)}};
}

Json heading(const Summary& summary) {
  return {{"id", to_string(summary.task)}, {"name", summary.name}, {"state", to_string(summary.state)}};
}

Json to_json(const Summary& summary) {
  Json json = heading(summary);
  json["subtasks"] = {{"total", summary.subtasks}};
  json["age"] = to_seconds(summary.age);
  json["elapsed"] = to_seconds(summary.elapsed);
  if (summary.set_aside) json["damaged"] = true;
  if (summary.budget) json["budget"] = units_of(*summary.budget);
  if (const auto& award = summary.award)
    json["award"] = {{"provider", award->provider}, {"cluster", award->cluster}, {"price", units_of(award->price)}};
  return json;
}

Json to_json(const Load& load) {
  Json json = Json::object();
  for (std::size_t metric = 0; metric < metric_count; ++metric) {
    json[std::string(metric_names.at(metric))] = metric < load.levels.size() ? load.levels[metric] / 100.0 : 0;
  }
  return json;
}

Json ids_of(const std::vector<TaskId>& tasks) {
  Json ids = Json::array();
  for (const TaskId task : tasks) ids.push_back(to_string(task));
  return ids;
}

Json to_json(const AgentInfo& agent) {
  Json named = Json::object();
  for (const auto& [name, count] : agent.resources.named) named[name] = count;
  return {{"name", agent.name},
          {"mode", to_string(agent.mode)},
          {"cores", agent.resources.cores},
          {"memory", agent.resources.memory},
          {"gpus", agent.resources.gpus},
          {"tags", agent.resources.tags},
          {"resources", std::move(named)},
          {"features", agent.resources.features},
          {"speed", agent.speed},
          {"free_cores", agent.free_cores},
          {"load", to_json(agent.load)},
          {"tasks", ids_of(agent.tasks)},
          {"address", or_null(agent.address)},
          {"address_in_use", or_null(address_in_use(agent))},
          {"release", agent.release},
          {"disk", {{"used", agent.disk_used}, {"budget", agent.disk_budget}, {"full", agent.disk_full}}},
          {"why_no_cores", or_null(why_no_cores(agent))},
          {"roles", roles_hosted_by(agent)},
          {"market", agent.stall ? to_json(*agent.stall) : Json()}};
}

Json to_json(const VolunteerInfo& volunteer) {
  const Reputation& reputation = volunteer.reputation;
  Json json = to_json(volunteer.agent);
  json["roles"] = Json::array({"volunteer"});
  json["credential"] = reputation.name;
  json["credibility"] = reputation.blacklisted ? 0 : reputation.credibility;
  json["checks_passed"] = reputation.checks_passed;
  json["blacklisted"] = reputation.blacklisted;
  return json;
}

Json to_json(const TaskEvent::Moved& moved) {
  return {{"from", or_null(moved.from)}, {"to", or_null(moved.to)}, {"subtasks", moved.subtasks}};
}

Json to_json(const FaultyAgent& faulty) {
  return {{"agent", faulty.agent},
          {"runs", faulty.runs},
          {"subtask", faulty.subtask},
          {"reason", faulty.failure.reason},
          {"stderr", faulty.failure.stderr_tail}};
}

Json to_json(const LoopProgress& loop) {
  return {{"variable", loop.variable}, {"round", or_null(loop.round)}, {"cap", loop.cap}, {"ended", loop.has_ended}};
}

Json to_json(const QueueReport& queue) {
  if (queue.ahead.empty()) return {};
  Json ahead = Json::array();
  for (const TaskAhead& task : queue.ahead)
    ahead.push_back({{"id", to_string(task.task)}, {"name", task.name}, {"user", task.user}, {"cores", task.cores}});
  return {{"ahead", std::move(ahead)},
          {"running", queue.running},
          {"waiting", queue.waiting},
          {"cores_due", queue.due},
          {"starts_in", seconds_or_null(queue.starts_in)}};
}

Json to_json(const Finding& finding) {
  return {{"subtask", finding.subtask},
          {"question", label_of(finding.question)},
          {"answer", finding.answer},
          {"alike", finding.alike}};
}

Json to_json(const Account& account) {
  return {{"name", account.name},           {"role", to_string(account.party)},   {"tasks", account.tasks},
          {"work", account.core_seconds},   {"earned", units_of(account.earned)}, {"earned_millionths", account.earned},
          {"paid", units_of(account.paid)}, {"paid_millionths", account.paid}};
}

Json to_json(const Ranking& ranking) {
  Json agents = Json::array();
  for (const auto& [name, fit] : ranking.agents) {
    agents.push_back({{"name", name}, {"load", fit.load}, {"distance", fit.distance}, {"score", fit.score()}});
  }
  return {{"subtask", ranking.rule}, {"agents", std::move(agents)}};
}

Json to_json(const Prospect& prospect) {
  return {{"subtask", prospect.subtask}, {"action", label_of(prospect.action)}, {"reason", prospect.reason}};
}

Json usage_json(Duration wall, const RunUsage& usage) {
  return {{"wall", to_seconds(wall)},
          {"cpu", to_seconds(usage.cpu)},
          {"peak_memory", usage.peak_memory},
          {"read_bytes", usage.read_bytes},
          {"written_bytes", usage.written_bytes}};
}

Json to_json(const RuleStats& stats) {
  Json json{{"rule", stats.rule}, {"runs", stats.runs}};
  json.update(usage_json(stats.wall, stats.usage));
  json["longest"] = to_seconds(stats.longest);
  return json;
}

template <class Item>
Json array_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(to_json(item));
  return array;
}

}  // namespace

std::string shape_json(const Graph& graph) {
  const Shape shape = shape_of(graph);
  return dump({{"name", graph.task().name},
               {"subtasks", shape.commands},
               {"edges", shape.edges},
               {"work", to_seconds(shape.work)},
               {"critical_path", to_seconds(shape.critical_path)},
               {"grows", shape.grows}});
}

std::string shape_json(const Workflow& workflow) {
  return dump({{"name", workflow.name},
               {"subtasks", workflow.jobs.size()},
               {"edges", workflow.edges.size()},
               {"work", total_work(workflow)},
               {"critical_path", critical_path(workflow)},
               {"grows", false},
               {"format", workflow.format},
               {"edge_bytes", edge_bytes(workflow)}});
}

std::string plan_json(const Timetable& timetable) {
  Json json{{"name", timetable.name},          {"method", timetable.method},
            {"makespan", timetable.makespan},  {"lower_bound", timetable.lower_bound},
            {"nodes", timetable.nodes_used},   {"deadline", or_null(timetable.deadline)},
            {"on_time", timetable.is_on_time}, {"schedule", Json::array()}};
  for (const Timetable::Run& run : timetable.runs) {
    json["schedule"].push_back(
        {{"subtask", run.subtask}, {"node", timetable.nodes[run.node]}, {"start", run.start}, {"end", run.end}});
  }
  return dump(json);
}

std::string status_json(const Status& status) {
  const Progress& progress = status.progress;
  Json json = heading(status.summary);
  json["reason"] = or_null(status.reason);
  json["subtasks"] = {{"total", progress.total},   {"done", progress.done},       {"running", progress.running},
                      {"failed", progress.failed}, {"skipped", progress.skipped}, {"reused", progress.reused}};
  if (!progress.loops.empty()) json["loops"] = array_of(progress.loops);
  json["queue"] = to_json(status.queue);
  json["members"] = progress.members;
  json["faulty"] = array_of(progress.faulty);
  json["reshuffles"] = progress.reshuffles;
  json["elapsed"] = to_seconds(status.summary.elapsed);
  add_forecast(json, status);
  json["useful_load"] = or_null(progress.useful_load);
  add_terms(json, status);
  return dump(json);
}

std::string findings_json(const Status& status, const std::vector<Finding>& findings,
                          const std::vector<Ranking>& rankings) {
  Json json = heading(status.summary);
  if (status.budget) json["offers"] = bids_of(status);
  json["queue"] = to_json(status.queue);
  json["findings"] = array_of(findings);
  json["fit"] = array_of(rankings);
  return dump(json);
}

std::string findings_json(const std::vector<Finding>& findings) { return dump(array_of(findings)); }

std::string event_json(const TaskEvent& event) {
  Json json({{"time", to_seconds(event.time)},
             {"event", event.event},
             {"agent", or_null(event.agent)},
             {"by", or_null(event.by)},
             {"subtask", or_null(event.subtask)},
             {"reason", or_null(event.reason)},
             {"moved", event.moved.empty() && event.event != "reshuffled" ? Json() : array_of(event.moved)},
             {"exit_code", event.failure ? or_null(event.failure->exit_code) : Json()},
             {"stderr", event.failure ? Json(event.failure->stderr_tail) : Json()}});
  if (event.run) json.update(usage_json(event.run->wall, event.run->usage));
  if (event.saved) json["saved"] = to_seconds(*event.saved);
  return dump(json);
}

std::string log_json(const LogChunk& chunk, std::string_view text, std::uint64_t cut) {
  return dump({{"subtask", chunk.subtask},
               {"agent", chunk.agent},
               {"attempt", chunk.attempt},
               {"stream", to_string(chunk.log.output_stream)},
               {"text", text},
               {"cut", cut}});
}

std::string summary_json(const Summary& summary) { return dump(to_json(summary)); }

std::string posting_json(const Status& status) {
  Json json = to_json(status.summary);
  add_forecast(json, status);
  return dump(json);
}

std::string accounts_json(const std::vector<Account>& accounts) { return dump(array_of(accounts)); }

std::string listing_json(const std::vector<Summary>& tasks) { return dump(array_of(tasks)); }

std::string blacklist_json(const Directory& directory) { return dump(directory.blacklist); }

std::string nodes_json(const Directory& directory) {
  Json nodes = array_of(directory.agents);
  for (const VolunteerInfo& volunteer : directory.volunteers) nodes.push_back(to_json(volunteer));
  return dump(nodes);
}

std::string results_json(const Summary& summary, const std::string& folder, const Delivery& delivery) {
  Json json = heading(summary);
  json["folder"] = folder;
  json["results"] = delivery.results;
  json["old"] = delivery.outdated;
  json["kept"] = delivery.kept;
  json["set_aside"] = delivery.set_aside;
  return dump(json);
}

std::string prospects_json(const std::vector<Prospect>& prospects) {
  return dump(Json{{"subtasks", array_of(prospects)}});
}

std::string stats_json(const std::vector<RuleStats>& all) { return dump(array_of(all)); }

std::string run_folder_json(const std::string& subtask, const std::string& folder, const std::string& script,
                            const RunFolder& made) {
  return dump(
      {{"subtask", subtask}, {"folder", folder}, {"script", script}, {"written", made.written}, {"gone", made.gone}});
}

std::string removed_json(const std::vector<TaskId>& tasks) {
  Json removed = Json::array();
  for (const TaskId task : tasks) removed.push_back(to_string(task));
  return dump(Json{{"removed", std::move(removed)}});
}

}  // namespace artel::cli
