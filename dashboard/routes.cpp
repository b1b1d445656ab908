#include "dashboard/routes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/json.hpp"
#include "dashboard/log_tails.hpp"
#include "dashboard/metrics.hpp"
#include "dashboard/pool_json.hpp"
#include "dashboard/task_json.hpp"

namespace artel::cli {
namespace {

constexpr std::string_view tasks_prefix = "/api/v1/tasks/";
/// So that the requests which have queued up behind a silent board do not each wait for it in turn.
constexpr Duration outage_memory = 500ms;
constexpr Duration wait_for_a_viewer = 5s;
constexpr Duration wait_for_other_viewers = 1s;

struct PoolRoute {
  std::string_view path;
  std::string (*answer)(PoolCache&);
  std::string_view type = web::json_type;
};

/// Whatever one of these asks of a board must be in the list in `on_received`, in board/host/run_board.cpp.
const std::vector<PoolRoute> pool_routes{
    {"/api/v1/agents", [](PoolCache& pool) { return nodes_json(pool.directory()); }},
    {"/api/v1/blacklist", [](PoolCache& pool) { return blacklist_json(pool.directory()); }},
    {"/api/v1/tasks", tasks_json},
    {"/api/v1/communities", communities_json},
    {"/api/v1/users", users_json},
    {"/api/v1/accounts", [](PoolCache& pool) { return accounts_json(pool.accounts().accounts); }},
    {"/metrics", metrics_text, metrics_type},
};

web::Response respond_with(std::string text, std::string_view type = web::json_type) {
  return web::respond(type, std::make_shared<const std::string>(std::move(text)));
}

std::string parameter(const web::Target& target, const std::string& name) {
  const auto found = target.query.find(name);
  return found == target.query.end() ? "" : found->second;
}

}  // namespace

web::Response Routes::answer(const web::Target& target) try {
  return Loop::now() < outage_.stale_at ? outage_.response : route(target);
} catch (const NotFound& error) {
  return web::refuse(404, error.what());
} catch (const InputError& error) {
  return web::refuse(400, error.what());
} catch (const ConnectionError& error) {
  outage_ = {web::refuse(503, error.what()), Loop::now() + outage_memory};
  return outage_.response;
} catch (const Error& error) {
  return web::refuse(502, error.what());
}

web::Response Routes::route(const web::Target& target) {
  if (const auto route = std::ranges::find(pool_routes, target.path, &PoolRoute::path); route != pool_routes.end()) {
    return shared(target.path, route->type, [&] { return route->answer(pool_cache_); });
  }
  if (target.path == "/api/v1/search") {
    return respond_with(search_json(pool_cache_.tasks(), {.text = parameter(target, "text"),
                                                          .user = parameter(target, "user"),
                                                          .state = parameter(target, "state"),
                                                          .needs_budget = target.query.contains("budget"),
                                                          .from = parameter(target, "from")}));
  }
  if (!target.path.starts_with(tasks_prefix)) throw NotFound("there is nothing at this path");
  const std::string rest = target.path.substr(tasks_prefix.size());
  const std::size_t slash = std::min(rest.find('/'), rest.size());
  if (slash == 0) throw NotFound("name a task by its id, or as `last`");
  return route_task(rest.substr(0, slash), std::string_view(rest).substr(slash), target);
}

web::Response Routes::route_task(const std::string& id, std::string_view part, const web::Target& target) {
  WatchedTask& task = pool_cache_.task(id);
  if (part == "/timeline") {
    TimelinePage page = timeline_page(task, parameter(target, "cursor"));
    task.awaited_until = Loop::now() + (page.is_last ? wait_for_other_viewers : wait_for_a_viewer);
    return respond_with(std::move(page.json));
  }
  if (part == "/graph") {
    if (!task.graph_json) task.graph_json = std::make_shared<const std::string>(graph_json(task));
    return web::respond(web::json_type, task.graph_json);
  }
  // The rest need the whole task.
  while (!task.follower().follower().is_caught_up()) task.refresh(pool_cache_.agents());
  if (part.empty()) return respond_with(status_json(task.status()));
  const std::string subtask = parameter(target, "subtask");
  // With the state, since a viewer that has seen the ending takes the next answer as final.
  const std::string key =
      fmt::format("{} {} {} {}", to_string(task.id()), to_string(task.status().summary.state), part, subtask);
  if (part == "/rounds")
    return shared(key, web::json_type, [&] { return rounds_json(task, Loop::now() + reading_time_max); });
  if (part != "/logs" && part != "/explain")
    throw NotFound("a task has /graph, /timeline, /rounds, /explain and /logs");
  if (subtask.empty()) throw InputError("name a subtask, as in ?subtask=init");
  if (part == "/explain") return respond_with(findings_json(task.explain(task.subtask_named(subtask))));
  return shared(key, web::json_type, [&] { return logs_json(pool_cache_.connection(), task, subtask); });
}

web::Response Routes::shared(const std::string& key, std::string_view type, const std::function<std::string()>& make) {
  std::erase_if(kept_, [now = Loop::now()](const auto& kept) { return kept.second.stale_at <= now; });
  if (const auto kept = kept_.find(key); kept != kept_.end()) return kept->second.response;
  web::Response response = respond_with(make(), type);
  kept_[key] = {response, Loop::now() + freshness};
  return response;
}

}  // namespace artel::cli
