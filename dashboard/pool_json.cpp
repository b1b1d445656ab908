#include "dashboard/pool_json.hpp"

#include <algorithm>
#include <map>

#include "cli/json.hpp"
#include "cli/json_values.hpp"
#include "dashboard/task_json.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t ended_tasks_shown_max = 200;
constexpr std::size_t tasks_per_page = 25;

Json listed_json(const Summary& summary, const std::vector<OpenTask>& followed = {}) {
  Json json = Json::parse(summary_json(summary));
  json["user"] = summary.user;
  json["cores"] = summary.cores;
  if (const auto& charge = summary.charge)
    json["charge"] = {{"paid", units_of(charge->paid)}, {"price", units_of(charge->price)}};
  const auto open =
      std::ranges::find(followed, summary.task, [](const OpenTask& task) { return task.status.summary.task; });
  if (open == followed.end() || has_ended(summary.state)) return json;
  json.update(Json::parse(status_json(open->status)));
  json["waiting"] = or_null(open->waiting);
  json["shunned"] = Json::parse(shunned_json(open->shunned));
  return json;
}

bool passes(const Summary& task, const TaskSearch& search, const std::string& lower_text) {
  const bool has_state = search.state == "open" ? !has_ended(task.state) : search.state == to_string(task.state);
  return (search.state.empty() || has_state) && (search.user.empty() || search.user == task.user) &&
         (!search.needs_budget || task.budget) &&
         (lower_case(task.name).find(lower_text) != std::string::npos || to_string(task.task).starts_with(lower_text));
}

}  // namespace

std::string tasks_json(PoolCache& pool_cache) {
  const std::vector<OpenTask> followed = pool_cache.open_tasks();
  Json json = Json::array();
  std::size_t ended = 0;
  for (const Summary& summary : pool_cache.tasks()) {
    if (!has_ended(summary.state) || ++ended <= ended_tasks_shown_max) json.push_back(listed_json(summary, followed));
  }
  return dump(json);
}

std::string communities_json(PoolCache& pool_cache) {
  const std::vector<OpenTask> followed = pool_cache.open_tasks();
  const std::vector<Summary>& tasks = pool_cache.tasks();
  Json json{{"states", Json::object()}, {"tasks", Json::array()}};
  for (std::size_t number = 0; number <= index_of(TaskStatus::cancelled); ++number) {
    const auto state = static_cast<TaskStatus>(number);
    json["states"][std::string(to_string(state))] = std::ranges::count(tasks, state, &Summary::state);
  }
  for (const Summary& summary : open_in_order(tasks, PoolCache::open_tasks_max))
    json["tasks"].push_back(listed_json(summary, followed));
  return dump(json);
}

std::string users_json(PoolCache& pool_cache) {
  struct User {
    std::uint64_t cores = 0;
    double recent = 0;
    std::size_t running = 0;
    std::size_t waiting = 0;
    double work = 0;
  };
  std::map<std::string, User> users;
  for (const Summary& task : pool_cache.tasks()) {
    if (task.set_aside) continue;
    User& user = users[task.user];
    user.cores += task.cores;
    if (!has_ended(task.state)) ++(task.state == TaskStatus::running ? user.running : user.waiting);
  }
  const Accounts& accounts = pool_cache.accounts();
  for (const RecentUse& use : accounts.recent) users[use.user].recent = use.cores;
  for (const Account& account : accounts.accounts) {
    if (account.party == Party::user) users[account.name].work = account.core_seconds;
  }
  Json json = Json::array();
  for (const auto& [name, user] : users) {
    json.push_back({{"name", name},
                    {"cores", user.cores},
                    {"recent", user.recent},
                    {"running", user.running},
                    {"waiting", user.waiting},
                    {"work", user.work}});
  }
  return dump(json);
}

std::string search_json(const std::vector<Summary>& tasks, const TaskSearch& search) {
  const std::string text = lower_case(search.text);
  std::vector<const Summary*> found;
  std::size_t first = 0;
  for (const Summary& task : tasks) {
    // That task may itself have ceased to pass.
    if (!search.from.empty() && to_string(task.task) == search.from) first = found.size();
    if (passes(task, search, text)) found.push_back(&task);
  }
  if (first == found.size()) first -= std::min(first, tasks_per_page);
  const std::size_t end = std::min(first + tasks_per_page, found.size());
  const auto id_at = [&found](std::size_t place) { return Json(to_string(found[place]->task)); };

  Json json{
      {"total", found.size()}, {"before", first}, {"newer", nullptr}, {"older", nullptr}, {"tasks", Json::array()}};
  if (first > 0) json["newer"] = first > tasks_per_page ? id_at(first - tasks_per_page) : Json("");
  if (end < found.size()) json["older"] = id_at(end);
  for (std::size_t place = first; place < end; ++place) json["tasks"].push_back(listed_json(*found[place]));
  return dump(json);
}

}  // namespace artel::cli
