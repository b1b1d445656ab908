#include "lib/graph/open_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

/// One that is this path, holds it or lies in it.
const std::string* overlapping(const OpenGraph::Paths& paths, const std::string& path) {
  for (std::string_view above = path; !above.empty(); above = parent_of(above)) {
    if (const auto found = paths.find(above); found != paths.end()) return &found->first;
  }
  const auto below = entries_under(paths, path);
  return below.empty() ? nullptr : &below.begin()->first;
}

/// Each rule takes along what its own task said of all.
Rule self_contained(Rule rule, const Task& task) {
  rule.shell = task.shell_of(rule);
  std::vector<Variable> env = task.env;
  std::erase_if(env, [&rule](const Variable& variable) { return std::ranges::count(rule.loop, variable.name) > 0; });
  rule.env.insert(rule.env.begin(), env.begin(), env.end());
  return rule;
}

}  // namespace

Growth OpenGraph::add(const Batch& batch) {
  Task& task = graph_.task_;
  const Extent before = extent_of(task);
  task.rules.insert(task.rules.end(), batch.rules.begin(), batch.rules.end());
  task.files.insert(task.files.end(), batch.files.begin(), batch.files.end());
  task.subtasks.insert(task.subtasks.end(), batch.subtasks.begin(), batch.subtasks.end());
  try {
    validate_addition(task, before);
    check_names(before);
    check_paths(before);
    if (!std::ranges::all_of(batch.results, [&task](FileId result) { return task.files.contains(result); }))
      throw InputError("the task is malformed: a result does not exist");
  } catch (const InputError&) {
    task.rules.resize(before.rules);
    task.files.resize(before.files);
    task.subtasks.resize(before.subtasks);
    throw;
  }

  Growth growth;
  for (const Rule& rule : batch.rules) rule_names_.insert(rule.name);
  for (const FileId file : task.files.ids(before.files))
    (task.files[file].maker ? made_ : shipped_)[std::string(without_slash(task.files[file].path))] = file;
  for (const SubtaskId subtask : task.subtasks.ids(before.subtasks)) {
    if (graph_.is_command(subtask)) names_.insert(key_by_name(task, subtask));
    growth.subtasks.push_back(subtask);
    for (const FileId input : task.subtasks[subtask].inputs) growth.added.inputs.emplace_back(input, subtask);
    for (const SubtaskId parent : task.subtasks[subtask].after) growth.added.afters.emplace_back(parent, subtask);
  }
  for (const FileId result : std::set(batch.results.begin(), batch.results.end())) {
    if (index_of(result) < before.files && graph_.is_result(result)) continue;
    task.results.push_back(result);
    growth.added.results.push_back(result);
  }
  if (!batch.precedents.empty()) {
    const auto added = task.precedents.insert(task.precedents.end(), batch.precedents.begin(), batch.precedents.end());
    std::ranges::stable_sort(added, task.precedents.end(), {}, &CachedRun::signature);
    std::ranges::inplace_merge(task.precedents, added, {}, &CachedRun::signature);
  }
  graph_.follow(growth);
  return growth;
}

void OpenGraph::check_names(const Extent& before) const {
  const Task& task = graph_.task();
  std::unordered_set<SubtaskKey> added;
  for (const SubtaskId subtask : task.subtasks.ids(before.subtasks)) {
    if (!graph_.is_command(subtask)) continue;
    if (const SubtaskKey name = key_by_name(task, subtask); names_.contains(name) || !added.insert(name).second)
      throw InputError(fmt::format("the task has a subtask {} already", printable(name_of(task, subtask))));
  }
}

void OpenGraph::check_paths(const Extent& before) const {
  const Task& task = graph_.task();
  Paths made;
  Paths shipped;
  for (const FileId id : task.files.ids(before.files)) {
    const File& file = task.files[id];
    const std::string path(without_slash(file.path));
    for (const Paths* others : std::initializer_list<const Paths*>{&made_, &made, &shipped_, &shipped}) {
      const bool are_made = others == &made_ || others == &made;
      const std::string* other = are_made || file.maker ? overlapping(*others, path) : nullptr;
      if (other == nullptr) continue;
      throw InputError(fmt::format("the task already {} {}, so {} cannot be {}; give it another path",
                                   are_made ? "makes" : "ships", printable(*other), printable(file.path),
                                   file.maker ? "an output" : "shipped"));
    }
    (file.maker ? made : shipped).emplace(path, id);
  }
}

std::optional<FileId> OpenGraph::earlier_file_for(const File& file) const {
  if (file.maker) return std::nullopt;
  for (const Paths* paths : {&made_, &shipped_}) {
    const auto found = paths->find(without_slash(file.path));
    if (found != paths->end() && (!file.shipped || file.shipped == graph_.task().files[found->second].shipped))
      return found->second;
  }
  if (!file.shipped) throw InputError(fmt::format("the task has no file {}", printable(file.path)));
  return std::nullopt;
}

Batch OpenGraph::batch_for(Task addition, std::optional<RuleId> rule) const {
  const Extent before = extent_of(graph_.task());
  const auto shifted = [&before](SubtaskId subtask) {
    return static_cast<SubtaskId>(before.subtasks + index_of(subtask));
  };
  Batch batch{.precedents = std::move(addition.precedents)};
  for (std::size_t index = 0; index < addition.rules.size() && !rule; ++index)
    batch.rules.push_back(self_contained(std::move(addition.rules[static_cast<RuleId>(index)]), addition));

  Table<FileId, FileId> ids;
  for (File& file : addition.files) {
    const std::optional<FileId> earlier = earlier_file_for(file);
    ids.add(earlier.value_or(static_cast<FileId>(before.files + batch.files.size())));
    if (file.maker) file.maker = shifted(*file.maker);
    if (!earlier) batch.files.push_back(std::move(file));
  }

  const auto renumber = [&ids](Few<FileId>& files) {
    for (FileId& file : files) file = ids[file];
  };
  for (Subtask& subtask : addition.subtasks) {
    subtask.rule = rule.value_or(static_cast<RuleId>(before.rules + index_of(subtask.rule)));
    if (subtask.required) {
      Few<FileId> required = *subtask.required;
      renumber(required);
      subtask.required = std::move(required);
    }
    renumber(subtask.inputs);
    renumber(subtask.outputs);
    std::ranges::sort(subtask.inputs);
    for (SubtaskId& parent : subtask.after) parent = shifted(parent);
    std::ranges::sort(subtask.after);
    batch.subtasks.push_back(std::move(subtask));
  }
  for (const FileId result : addition.results) batch.results.push_back(ids[result]);
  return batch;
}

}  // namespace artel
