#include "lib/graph/cache_key.hpp"

#include <algorithm>
#include <map>

namespace artel {
namespace {

Hash128 hash_of_command(const Task& task, const Rule& rule) {
  Hash128 hash = hash_in(Hash128{}, rule.run);
  for (const std::string& word : task.shell_of(rule)) hash = hash_in(hash, word);
  if (rule.software) hash = hash_in(hash + index_of(rule.software.kind), rule.software.source);
  if (rule.is_worker) hash = hash_in(hash, "worker");
  for (const std::string& module : rule.preload) hash = hash_in(hash, module);
  // What counts is what the command sees, and not where or in which order it was written.
  std::map<std::string_view, std::string_view> env;
  for (const Variable& variable : task.env) env[variable.name] = variable.value;
  for (const Variable& variable : rule.env) env[variable.name] = variable.value;
  hash = hash + env.size();
  for (const auto& [name, value] : env) hash = hash_in(hash_in(hash, name), value);
  return hash;
}

}  // namespace

std::uint64_t signature_of(const Task& task, RuleId rule) { return hash_of_command(task, task.rules[rule]).low; }

CacheKey cache_key_of(const Task& task, SubtaskId id) {
  const Subtask& subtask = task.subtasks[id];
  const Rule& rule = task.rule_of(id);
  const Hash128 command = hash_of_command(task, rule);
  Hash128 hash = command;
  for (std::size_t index = 0; index < subtask.values.size(); ++index) {
    hash = hash_in(hash_in(hash, rule.loop[index]), subtask.values[index]);
  }
  for (const FileId output : subtask.outputs) {
    const File& file = task.files[output];
    if (file.kind == FileKind::piece) break;
    hash = hash_in(hash + 1 + index_of(file.kind) + (file.is_optional ? 8 : 0), file.path);
  }
  for (const std::string& path : subtask.absolute_paths()) hash = hash_in(hash, path);
  if (!task.has_wide_hashes()) return {command.low, {hash.low}};
  for (const std::string& tag : task.needs_of(id).tags) hash = hash_in(hash, tag);
  return {command.low, hash};
}

std::uint32_t context_mark(std::string_view name, Hash128 content) {
  return static_cast<std::uint32_t>((hash_in(0, name) << mark_content_bits) |
                                    (content.low % (1U << mark_content_bits)));
}

bool is_rerun(const Task& task, SubtaskId subtask) {
  return std::ranges::any_of(task.rerun, [&](const std::string& name) { return is_named(task, subtask, name); });
}

bool is_reusable(const Task& task, SubtaskId subtask) {
  return task.rule_of(subtask).cache && !is_rerun(task, subtask) && !task.subtasks[subtask].outputs.empty();
}

}  // namespace artel
