#include "lib/task/file/settings.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "lib/task/file/lists.hpp"
#include "lib/task/file/values.hpp"

namespace artel::task_file {
namespace {

constexpr auto setting_keys =
    std::to_array<std::string_view>({"cores", "memory", "gpus", "tags", "resources", "estimate", "timeout"});

Settings settings_in(const Node& map, const Scope& scope) {
  const Keys keys(map, setting_keys, "a subtask");
  Settings settings{read_resources(keys, scope)};
  if (const Entry* memory = keys.find("memory")) {
    settings.larger_memory = read_sizes(*memory, scope);
    settings.larger_memory.erase(settings.larger_memory.begin());
  }
  if (const Entry* estimate = keys.find("estimate")) settings.estimate = read_duration(*estimate, scope, 0s);
  if (const Entry* timeout = keys.find("timeout")) settings.timeout = read_duration(*timeout, scope, 1ms);
  return settings;
}

}  // namespace

TypedSettings::TypedSettings(const Node& rule, std::span<const std::string> loop) {
  for (const std::string_view key : setting_keys) {
    const Entry* entry = find_entry(rule, key);
    if (entry == nullptr) continue;
    all_.entries.push_back({copy(*entry->key), copy(*entry->value)});
    const std::string text = all_text_in(*entry->value);
    const std::set<std::string_view> names = names_in(text);
    if (std::ranges::none_of(loop, [&](const std::string& name) { return names.contains(name); }))
      fixed_.entries.push_back(all_.entries.back());
  }
}

const Node* TypedSettings::copy(const Node& node) {
  Node& own = nodes_.emplace_back(node);
  for (Entry& entry : own.entries) entry = {entry.key == nullptr ? nullptr : copy(*entry.key), copy(*entry.value)};
  return &own;
}

Settings TypedSettings::of_rule(const Scope& scope) const { return settings_in(fixed_, scope); }

Settings TypedSettings::of_subtask(const Scope& scope) const {
  const auto is_used = [this](std::string_view name) { return mentions(all_text_in(all_), name); };
  return settings_in(all_, {scope.vars, scope.loop, with_agreed_values(scope, is_used)});
}

void average_estimates(Task& task) {
  std::map<RuleId, std::pair<Duration, std::int64_t>> sums;
  for (const Subtask& subtask : task.subtasks) {
    if (!subtask.settings || !subtask.settings->estimate) continue;
    sums[subtask.rule].first += *subtask.settings->estimate;
    ++sums[subtask.rule].second;
  }
  for (const auto& [rule, sum] : sums) task.rules[rule].estimate = sum.first / sum.second;
}

}  // namespace artel::task_file
