#include "lib/task/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace artel {
namespace {

std::string with_blanks_between(std::string_view list) {
  std::string text;
  for (const auto item : std::views::split(list, list_separator)) {
    if (!item.empty()) text.append(text.empty() ? "" : " ").append(item.begin(), item.end());
  }
  return text;
}

}  // namespace

void Resources::add(const Resources& other) {
  cores += other.cores;
  memory += other.memory;
  gpus += other.gpus;
  for (const auto& [name, count] : other.named) {
    auto place = std::ranges::lower_bound(named, name, {}, &NamedCount::name);
    if (place == named.end() || place->name != name) place = named.insert(place, {name});
    place->count += count;
  }
}

void Resources::take(const Resources& part) {
  cores -= part.cores;
  memory -= part.memory;
  gpus -= part.gpus;
  for (auto& [name, count] : named) count -= part.count_of(name);
}

std::uint32_t Resources::count_of(std::string_view name) const {
  const auto found = std::ranges::lower_bound(named, name, {}, &NamedCount::name);
  return found != named.end() && found->name == name ? found->count : 0;
}

std::string name_of(const Task& task, SubtaskId subtask) {
  const Rule& rule = task.rule_of(subtask);
  const std::vector<std::string>& values = task.subtasks[subtask].values;
  std::string name = rule.name;
  char separator = '[';
  for (std::size_t index = rule.last_rounds; index < values.size(); ++index) {
    if (std::ranges::count(rule.lists, index) == 0) name.append(1, std::exchange(separator, ',')).append(values[index]);
  }
  return separator == '[' ? name : name + ']';
}

bool is_named(const Task& task, SubtaskId subtask, std::string_view name) {
  const std::string& rule = task.rule_of(subtask).name;
  if (name == rule) return true;
  if (!name.starts_with(rule) || !name.ends_with(']')) return false;
  const std::string whole = name_of(task, subtask);
  return whole == name || whole.starts_with(std::string(name.substr(0, name.size() - 1)) + ',');
}

std::vector<Variable> variables_of(const Task& task, SubtaskId subtask) {
  return variables_of(task, task.subtasks[subtask].rule, task.subtasks[subtask].values);
}

std::vector<Variable> variables_of(const Task& task, RuleId id, std::span<const std::string> values) {
  const Rule& rule = task.rules[id];
  std::vector<Variable> variables = task.env;
  for (std::size_t index = 0; index < values.size(); ++index) variables.push_back({rule.loop[index], values[index]});
  for (const std::uint32_t index : rule.lists) {
    if (index < values.size()) variables[task.env.size() + index].value = with_blanks_between(values[index]);
  }
  variables.insert(variables.end(), rule.env.begin(), rule.env.end());
  return variables;
}

std::vector<RuleId> rules_in_use(const Task& task) {
  std::set<RuleId> rules;
  for (const Subtask& subtask : task.subtasks) rules.insert(subtask.rule);
  return {rules.begin(), rules.end()};
}

std::vector<RuleNeeds> needs_in_use(const Task& task) {
  std::set<RuleNeeds> all;
  for (const RuleId rule : rules_in_use(task)) all.emplace(rule, task.rules[rule].needs);
  for (const Subtask& subtask : task.subtasks) {
    if (subtask.settings) all.emplace(subtask.rule, subtask.settings->needs);
  }
  return {all.begin(), all.end()};
}

void change_settings(Task& task, const std::function<void(Settings&)>& change) {
  for (Rule& rule : task.rules) {
    Settings settings{rule.needs, rule.larger_memory, rule.estimate, rule.timeout};
    change(settings);
    std::tie(rule.needs, rule.larger_memory, rule.estimate, rule.timeout) = settings.fields();
  }
  for (Subtask& subtask : task.subtasks) {
    if (!subtask.settings) continue;
    Settings settings = *subtask.settings;
    change(settings);
    subtask.settings = std::move(settings);
  }
}

bool satisfies(const Resources& offer, const Resources& needs) {
  return offer.cores >= needs.cores && offer.memory >= needs.memory && offer.gpus >= needs.gpus &&
         offer.volunteers == needs.volunteers && std::ranges::includes(offer.tags, needs.tags) &&
         std::ranges::includes(offer.features, needs.features) &&
         std::ranges::all_of(needs.named,
                             [&](const NamedCount& need) { return offer.count_of(need.name) >= need.count; });
}

SubtaskKey key_by_name(const Task& task, SubtaskId command) {
  std::uint64_t hash = hash_in(0, task.rule_of(command).name);
  for (const std::string& value : task.subtasks[command].values) hash = hash_in(hash, value);
  return SubtaskKey{hash};
}

}  // namespace artel
