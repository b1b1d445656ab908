#include "lib/task/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace artel {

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
  const std::string& rule = task.rule_of(subtask).name;
  std::span<const std::string> values = task.subtasks[subtask].values;
  values = values.subspan(std::min<std::size_t>(values.size(), task.rule_of(subtask).last_rounds));
  return values.empty() ? rule : fmt::format("{}[{}]", rule, fmt::join(values, ","));
}

std::vector<Variable> variables_of(const Task& task, SubtaskId subtask) {
  return variables_of(task, task.subtasks[subtask].rule, task.subtasks[subtask].values);
}

std::vector<Variable> variables_of(const Task& task, RuleId id, std::span<const std::string> values) {
  const Rule& rule = task.rules[id];
  std::vector<Variable> variables = task.env;
  for (std::size_t index = 0; index < values.size(); ++index) variables.push_back({rule.loop[index], values[index]});
  variables.insert(variables.end(), rule.env.begin(), rule.env.end());
  return variables;
}

std::vector<RuleId> rules_in_use(const Task& task) {
  std::set<RuleId> rules;
  for (const Subtask& subtask : task.subtasks) rules.insert(subtask.rule);
  return {rules.begin(), rules.end()};
}

bool satisfies(const Resources& offer, const Resources& needs) {
  return offer.cores >= needs.cores && offer.memory >= needs.memory && offer.gpus >= needs.gpus &&
         offer.volunteers == needs.volunteers && std::ranges::includes(offer.tags, needs.tags) &&
         std::ranges::all_of(needs.named,
                             [&](const NamedCount& need) { return offer.count_of(need.name) >= need.count; });
}

SubtaskKey key_by_name(const Task& task, SubtaskId command) {
  std::uint64_t hash = hash_in(0, task.rule_of(command).name);
  for (const std::string& value : task.subtasks[command].values) hash = hash_in(hash, value);
  return SubtaskKey{hash};
}

}  // namespace artel
