#include "dashboard/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/json.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

/// Gathers samples by family, as the format wants them.
class Exposition {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  /// A name that ends in `_total` is a counter's.
  void add(std::string_view name, std::string_view help, const Labels& labels, double value) {
    std::string& family = families_[name];
    if (family.empty()) {
      family = fmt::format("# HELP artel_{0} {1}\n# TYPE artel_{0} {2}\n", name, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    }
    std::vector<std::string> pairs;
    for (const auto& [label, text] : labels) pairs.push_back(fmt::format(R"({}="{}")", label, escaped(text)));
    family += fmt::format("artel_{}{{{}}} {}\n", name, fmt::join(pairs, ","), value);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  static std::string escaped(const std::string& text) {
    std::string label;
    for (const char letter : printable(text))
      label += (letter == '"' || letter == '\\' ? "\\" : "") + std::string{letter};
    return label;
  }

  std::map<std::string_view, std::string> families_;
};

void add_agents(Exposition& out, const std::vector<AgentInfo>& agents) {
  for (std::size_t number = 0; number <= index_of(Mode::execute); ++number) {
    const auto mode = static_cast<Mode>(number);
    out.add("agents", "Agents that are present.", {{"mode", std::string(to_string(mode))}},
            static_cast<double>(std::ranges::count(agents, mode, &AgentInfo::mode)));
  }
  std::map<std::string, int> namesakes;
  for (const AgentInfo& agent : agents) {
    const int count = ++namesakes[agent.name];
    const std::string name = count == 1 ? agent.name : fmt::format("{} #{}", agent.name, count);
    out.add("agent_cores", "Cores that an agent offers.", {{"agent", name}}, agent.resources.cores);
    out.add("agent_free_cores", "Cores that it has given to no task.", {{"agent", name}}, agent.free_cores);
    out.add("agent_memory_bytes", "Memory that it offers.", {{"agent", name}},
            static_cast<double>(agent.resources.memory));
    out.add("agent_speed_ratio", "Its speed, against 1 for a standard core.", {{"agent", name}}, agent.speed);
    for (std::size_t metric = 0; metric < std::min(agent.load.levels.size(), metric_count); ++metric) {
      out.add("agent_load_ratio", "How loaded its node is, from 0 to 1.",
              {{"agent", name}, {"resource", std::string(metric_names.at(metric))}}, agent.load.levels[metric] / 100.0);
    }
  }
}

void add_task(Exposition& out, const Status& status) {
  const Progress& progress = status.progress;
  const Exposition::Labels task{{"task", to_string(status.summary.task)}, {"name", status.summary.name}};
  const std::size_t waiting = progress.total - progress.done - progress.running - progress.failed - progress.skipped;
  for (const auto& [state, count] : {std::pair("waiting", waiting),
                                     {"running", progress.running},
                                     {"done", progress.done},
                                     {"failed", progress.failed},
                                     {"skipped", progress.skipped}}) {
    Exposition::Labels labels = task;
    labels.emplace_back("state", state);
    out.add("task_subtasks", "Subtasks of an open task.", labels, static_cast<double>(count));
  }
  out.add("task_members", "Agents in its community.", task, static_cast<double>(progress.members.size()));
  out.add("task_reshuffles_total", "Its reshuffles.", task, static_cast<double>(progress.reshuffles));
  out.add("task_elapsed_seconds", "Time since it was posted.", task, to_seconds(status.summary.elapsed));
  if (progress.forecast)
    out.add("task_forecast_seconds", "When it should end, from its posting.", task, to_seconds(*progress.forecast));
  if (progress.deadline)
    out.add("task_deadline_seconds", "Its deadline, from its posting.", task, to_seconds(*progress.deadline));
  if (progress.useful_load)
    out.add("task_useful_load_ratio", "The share of held cores' time that counts.", task, *progress.useful_load);
}

}  // namespace

std::string metrics_text(PoolCache& pool_cache) {
  Exposition out;
  add_agents(out, pool_cache.agents());
  const std::vector<Summary> tasks = pool_cache.tasks();
  for (std::size_t number = 0; number <= index_of(TaskStatus::cancelled); ++number) {
    const auto state = static_cast<TaskStatus>(number);
    out.add("tasks", "Tasks that the board keeps.", {{"state", std::string(to_string(state))}},
            static_cast<double>(std::ranges::count(tasks, state, &Summary::state)));
  }
  for (const OpenTask& task : pool_cache.open_tasks()) add_task(out, task.status);
  for (const Account& account : pool_cache.accounts().accounts) {
    const Exposition::Labels holder{{"name", account.name}, {"role", std::string(to_string(account.party))}};
    out.add("account_earned_total", "What an account has earned.", holder, units_of(account.earned));
    out.add("account_paid_total", "What it has paid.", holder, units_of(account.paid));
    out.add("account_work_seconds_total", "Its rewarded work, on one core of speed 1.", holder, account.core_seconds);
  }
  return out.text();
}

}  // namespace artel::cli
