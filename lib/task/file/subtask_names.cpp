#include "lib/task/file/subtask_names.hpp"

namespace artel::task_file {

/// Single subtasks of a loop are indexed only if a name with brackets might refer to one, or two might clash.
SubtaskNames::SubtaskNames(const Spec& spec, const Task& task) : spec_(spec), task_(task) {
  const auto is_indexed = [](const std::string& name) { return name.find_first_of("[$") != std::string::npos; };
  const auto waits_on_one = [&](const RuleSpec& rule) {
    return std::ranges::any_of(rule.after, is_indexed, &Text::value);
  };
  indexes_values_ =
      std::ranges::any_of(spec.rules, waits_on_one) || std::ranges::any_of(task.rules, is_indexed, &Rule::name);
  for (const Rule& rule : task.rules) groups_[rule.name] = {};
}

void SubtaskNames::add(SubtaskId id) {
  const Subtask& subtask = task_.subtasks[id];
  groups_[task_.rule_of(id).name].push_back(id);
  const auto has_comma = [](const std::string& value) { return value.find(',') != std::string::npos; };
  if (subtask.values.empty() || !(indexes_values_ || std::ranges::any_of(subtask.values, has_comma))) return;
  const std::string name = known_name_of(id);
  if (subtask.kind == SubtaskKind::placeholder) {
    placeholders_[name].push_back(id);
  } else if (!groups_.emplace(name, std::vector{id}).second) {
    refuse_at(spec_.rules[subtask.rule].line, "two subtasks are named {}; rename one", quote(name));
  }
}

std::vector<SubtaskId> SubtaskNames::find(const std::string& name, Round settled) const {
  std::vector<SubtaskId> found;
  const auto add_from = [&](const StringMap<std::vector<SubtaskId>>& index, std::string_view key) {
    const auto group = index.find(key);
    if (group == index.end()) return false;
    std::ranges::copy_if(group->second, std::back_inserter(found),
                         [this](SubtaskId id) { return !task_.subtasks[id].is_retired; });
    return true;
  };
  if (add_from(groups_, name)) return found;
  for (std::string_view start = name; !start.empty(); start.remove_suffix(1)) add_from(placeholders_, start);
  const auto may_have_given_it = [&](const Rule& rule) {
    return rule.is_in_loop && round_of(rule.stage, -1) < settled && name.starts_with(rule.name + '[');
  };
  if (!found.empty() || std::ranges::any_of(task_.rules, may_have_given_it)) return found;

  Suggestion suggestion(name);
  for (const Rule& rule : task_.rules) suggestion.consider(rule.name);
  refuse("no subtask is named {}; {}", quote(name),
         suggestion.or_else("use a key under 'subtasks', or one with its loop values, like \"step[3,7]\""));
}

bool SubtaskNames::may_mean(const std::string& name, SubtaskId subtask) const {
  if (task_.rule_of(subtask).name == name) return true;
  const std::string known = known_name_of(subtask);
  return task_.subtasks[subtask].kind == SubtaskKind::placeholder ? name.starts_with(known) : name == known;
}

std::string SubtaskNames::known_name_of(SubtaskId subtask) const {
  std::string name = name_of(task_, subtask);
  name.resize(std::min(name.size(), name.find(unknown_value)));
  return name;
}

}  // namespace artel::task_file
