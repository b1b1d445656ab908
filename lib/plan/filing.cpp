#include "lib/plan/filing.hpp"

#include <map>

#include "lib/base/hash.hpp"

namespace artel {

std::optional<std::uint64_t> signature_of(const Task& task, RuleId id) {
  const Rule& rule = task.rules[id];
  if (!rule.cache) return std::nullopt;
  std::uint64_t hash = hash_in(0, rule.run);
  for (const std::string& word : task.shell) hash = hash_in(hash, word);
  // What counts is what the command sees, and not where or in which order it was written.
  std::map<std::string_view, std::string_view> env;
  for (const Variable& variable : task.env) env[variable.name] = variable.value;
  for (const Variable& variable : rule.env) env[variable.name] = variable.value;
  hash += env.size();
  for (const auto& [name, value] : env) hash = hash_in(hash_in(hash, name), value);
  return hash;
}

std::optional<Filing> filing_of(const Task& task, SubtaskId id) {
  const Subtask& subtask = task.subtasks[id];
  if (subtask.outputs.empty()) return std::nullopt;
  const std::optional<std::uint64_t> rule = signature_of(task, subtask.rule);
  if (!rule) return std::nullopt;
  std::uint64_t hash = *rule;
  for (std::size_t index = 0; index < subtask.values.size(); ++index) {
    hash = hash_in(hash_in(hash, task.rule_of(id).loop[index]), subtask.values[index]);
  }
  for (const FileId output : subtask.outputs) {
    const File& file = task.files[output];
    if (file.kind == FileKind::piece) break;
    hash = hash_in(hash + 1 + index_of(file.kind), file.path);
  }
  return Filing{*rule, hash};
}

}  // namespace artel
