#include "cli/earlier_tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases.hpp"
#include "lib/client/requests.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t earlier_tasks_max = 3;
constexpr std::size_t value_bytes_shown_max = 60;

/// A row of a sheet is known by its first cell, whatever has become of the others.
std::string first_value_of(const Task& task, SubtaskId subtask) {
  const std::string name = name_of(task, subtask);
  return name.substr(0, name.find_first_of(",]", task.rule_of(subtask).name.size()));
}

void compare_variables(const std::vector<Variable>& before, const std::vector<Variable>& now,
                       std::vector<std::string>& changes) {
  std::map<std::string, std::pair<const std::string*, const std::string*>> values;
  for (const auto& [name, value] : before) values[name].first = &value;
  for (const auto& [name, value] : now) values[name].second = &value;
  for (const auto& [name, both] : values) {
    const auto [old, present] = both;
    if (old == nullptr || present == nullptr) {
      changes.push_back(fmt::format("${} is {}", name, old == nullptr ? "new" : "gone"));
    } else if (*old != *present) {
      const bool is_short = std::max(old->size(), present->size()) <= value_bytes_shown_max;
      changes.push_back(
          is_short ? fmt::format("${} changed from {} to {}", name, task_file::quote(*old), task_file::quote(*present))
                   : fmt::format("${} changed", name));
    }
  }
}

std::vector<std::string> paths_of(const Task& task, SubtaskId subtask) {
  std::vector<std::string> paths;
  for (const FileId output : task.subtasks[subtask].outputs) {
    if (task.files[output].kind != FileKind::piece) paths.push_back(task.files[output].path);
  }
  return paths;
}

/// `old` is none for a subtask that the earlier task did not have, or did not know as it was posted.
std::string differences(const Task& earlier, RuleId id, std::optional<SubtaskId> old, const Task& task,
                        SubtaskId subtask) {
  const Rule& before = earlier.rules[id];
  const Rule& rule = task.rule_of(subtask);
  std::vector<std::string> changes;
  const auto note_if = [&changes](bool differs, const char* what) {
    if (differs) changes.push_back(fmt::format("its {} changed", what));
  };
  note_if(before.run != rule.run || before.is_worker != rule.is_worker, "command");
  note_if(earlier.shell_of(before) != task.shell_of(rule), "`shell`");
  note_if(before.preload != rule.preload, "`preload`");
  note_if(before.software != rule.software,
          (rule.software ? rule : before).software.is_container() ? "`container`" : "`conda`");
  if (!old) {
    compare_variables(variables_of(earlier, id, {}), variables_of(task, task.subtasks[subtask].rule, {}), changes);
    return changes.empty() && !earlier.grows() ? "it is new" : abridge(changes);
  }
  compare_variables(variables_of(earlier, *old), variables_of(task, subtask), changes);
  note_if(earlier.needs_of(*old).tags != task.needs_of(subtask).tags, "`tags`");
  note_if(paths_of(earlier, *old) != paths_of(task, subtask), "outputs' paths");
  note_if(!std::ranges::equal(earlier.subtasks[*old].absolute_paths(), task.subtasks[subtask].absolute_paths()),
          "absolute inputs' paths");
  return abridge(changes);
}

}  // namespace

EarlierTasks::EarlierTasks(Connection* connection, std::string name, std::optional<TaskId> before)
    : connection_(connection), name_(std::move(name)), before_(before) {}

void EarlierTasks::list() {
  const std::vector<Summary> all = list_tasks(*connection_);
  const auto own = before_ ? std::ranges::find(all, *before_, &Summary::task) : all.end();
  const std::string& user = own == all.end() ? connection_->messenger().pool().own.name : own->user;
  for (auto next = own == all.end() ? all.begin() : own + 1; next != all.end() && tasks_.size() < earlier_tasks_max;
       ++next) {
    if (next->name == name_ && next->user == user && !next->set_aside) tasks_.push_back({*next});
  }
}

bool EarlierTasks::load(Earlier& earlier) try {
  if (earlier.graph) return true;
  earlier.graph = fetch_graph(*connection_, earlier.summary);
  for (const SubtaskId subtask : earlier.graph->subtasks()) {
    if (earlier.graph->is_command(subtask))
      earlier.by_first_value.emplace(first_value_of(earlier.graph->task(), subtask), subtask);
  }
  return true;
} catch (const Refusal&) {
  return false;
}

std::string EarlierTasks::what_changed(const Task& task, SubtaskId subtask) {
  if (connection_ != nullptr && !std::exchange(is_listed_, true)) list();
  for (Earlier& earlier : tasks_) {
    if (!load(earlier)) continue;
    const Task& old = earlier.graph->task();
    const auto rule = std::ranges::find(old.rules, task.rule_of(subtask).name, &Rule::name);
    const auto [first, last] = earlier.by_first_value.equal_range(first_value_of(task, subtask));
    if (rule == old.rules.end() || (old.has_targets && first == last)) continue;
    auto same = std::find_if(first, last,
                             [&](const auto& each) { return name_of(old, each.second) == name_of(task, subtask); });
    if (same == last && std::distance(first, last) == 1) same = first;
    return differences(old, static_cast<RuleId>(rule - old.rules.begin()),
                       same == last ? std::nullopt : std::optional(same->second), task, subtask);
  }
  return {};
}

}  // namespace artel::cli
