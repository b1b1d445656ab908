#include "lib/task/file/subtask_names.hpp"

namespace artel::task_file {
namespace {

/// Single subtasks of a loop are indexed only if a name with brackets might refer to one, or two might clash.
bool needs_every_name(const Spec& spec, const Task& task) {
  const auto is_indexed = [](const std::string& name) { return name.find_first_of("[$") != std::string::npos; };
  const auto waits_on_one = [&](const RuleSpec& rule) {
    return std::ranges::any_of(rule.after, is_indexed, &Text::value);
  };
  const auto has_comma = [](const std::string& value) { return value.find(',') != std::string::npos; };
  const auto is_ambiguous = [&](const Subtask& subtask) { return std::ranges::any_of(subtask.values, has_comma); };
  return std::ranges::any_of(spec.rules, waits_on_one) || std::ranges::any_of(task.rules, is_indexed, &Rule::name) ||
         std::ranges::any_of(task.subtasks, is_ambiguous);
}

}  // namespace

SubtaskNames::SubtaskNames(const Spec& spec, const Task& task) : task_(task) {
  const bool with_values = needs_every_name(spec, task);
  if (!with_values && std::ranges::all_of(spec.rules, [](const RuleSpec& rule) { return rule.after.empty(); })) return;

  for (const Rule& rule : task.rules) groups_[rule.name] = {};
  for (const SubtaskId id : task.subtasks.ids()) {
    const Subtask& subtask = task.subtasks[id];
    Group& group = groups_[task.rule_of(id).name];
    if (group.count++ == 0) group.first = index_of(id);
    if (!with_values || subtask.values.empty()) continue;
    const std::string name = name_of(task, id);
    if (subtask.kind == SubtaskKind::placeholder) {
      placeholders_[name.substr(0, name.find(unknown_value))].push_back(id);
    } else if (!groups_.emplace(name, Group{index_of(id), 1}).second) {
      refuse_at(spec.rules[subtask.rule].line, "two subtasks are named {}; rename one", quote(name));
    }
  }
}

std::vector<SubtaskId> SubtaskNames::find(const std::string& name) const {
  std::vector<SubtaskId> found;
  if (const auto group = groups_.find(name); group != groups_.end()) {
    for (std::size_t i = 0; i < group->second.count; ++i)
      found.push_back(static_cast<SubtaskId>(group->second.first + i));
    return found;
  }
  for (std::string_view start = name; !start.empty(); start.remove_suffix(1)) {
    const auto open = placeholders_.find(start);
    if (open != placeholders_.end()) found.insert(found.end(), open->second.begin(), open->second.end());
  }
  std::ranges::sort(found);
  if (!found.empty()) return found;

  Suggestion suggestion(name);
  for (const Rule& rule : task_.rules) suggestion.consider(rule.name);
  refuse("no subtask is named {}; {}", quote(name),
         suggestion.or_else("use a key under 'subtasks', or one with its loop values, like \"step[3,7]\""));
}

}  // namespace artel::task_file
