#include "lib/task/file/targets.hpp"

#include <algorithm>

#include "lib/base/sort_unique.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/pattern_index.hpp"

namespace artel::task_file {
namespace {

struct Aims {
  std::vector<SubtaskId> subtasks;
  std::vector<FileId> files;
  std::vector<std::string> paths;  // The same, as entries of `results`.
};

/// With a `*` for each loop variable. That of a loop under `until` stands for its last round, if it is to stay.
std::vector<Expansion> outputs_of(const Spec& spec, RuleId rule, bool keeps_the_round) {
  const std::vector<std::string>& loop = spec.header.rules[rule].loop;
  std::vector<std::string> values;
  for (const std::string& name : loop) {
    const bool is_a_round = keeps_the_round && spec.stops.contains(name);
    values.push_back(is_a_round ? fmt::format("${{{}}}", name) : std::string(unknown_value));
  }
  std::vector<Expansion> outputs;
  for (const Text& output : spec.rules[rule].outputs)
    outputs.push_back(expand(output.value, {&spec.vars, loop, values}));
  return outputs;
}

void aim_at_subtasks(const std::string& name, const Spec& spec, const Task& task, Aims& aims) {
  for (const SubtaskId id : task.subtasks.ids()) {
    const Subtask& subtask = task.subtasks[id];
    if (subtask.kind == SubtaskKind::junction || !is_named(task, id, name)) continue;
    aims.subtasks.push_back(id);
    for (const FileId output : subtask.outputs) {
      aims.files.push_back(output);
      aims.paths.push_back(task.files[output].path);
    }
    if (subtask.kind != SubtaskKind::placeholder) continue;
    for (const Expansion& output : outputs_of(spec, subtask.rule, true)) aims.paths.push_back(normal_path(output.text));
  }
}

void aim_at_path(const std::string& typed, const Spec& spec, const Task& task, Aims& aims) {
  const Expansion path = expand(typed, {&spec.vars});
  const std::vector<Glob> globs = globs_for(path);
  for (const FileId id : task.files.ids()) {
    const File& file = task.files[id];
    if (!file.maker || std::ranges::none_of(globs, [&](const Glob& glob) { return glob.covers(file.path); })) continue;
    aims.files.push_back(id);
    aims.subtasks.push_back(*file.maker);
  }
  PatternIndex unmade;
  for (const SubtaskId id : task.subtasks.ids()) {
    if (task.subtasks[id].kind != SubtaskKind::placeholder) continue;
    for (Expansion& output : outputs_of(spec, task.subtasks[id].rule, false))
      unmade.add(std::move(output), task.subtasks[id].rule, id);
  }
  for (const PatternIndex::Output* output : unmade.near(path)) aims.subtasks.push_back(output->placeholder);
  aims.paths.push_back(normal_path(typed));
}

[[noreturn]] void refuse_target(const std::string& target, const Task& task) {
  Suggestion suggestion(target);
  for (const Rule& rule : task.rules) suggestion.consider(rule.name);
  for (const SubtaskId id : task.subtasks.ids()) suggestion.consider(name_of(task, id));
  for (const File& file : task.files) {
    if (file.maker) suggestion.consider(file.path);
  }
  refuse("--target {} is no subtask, and no subtask makes it; {}", quote(target),
         suggestion.or_else(
             "name a subtask or an output as the task file does. Of a loop that is not yet known, name a path"));
}

Table<SubtaskId, std::uint8_t> with_ancestors(const Task& task, std::span<const SubtaskId> subtasks) {
  Table<SubtaskId, std::uint8_t> is_needed(task.subtasks.size());
  for (const SubtaskId id : subtasks) is_needed[id] = 1;
  for (std::size_t index = task.subtasks.size(); index-- > 0;) {
    const auto id = static_cast<SubtaskId>(index);
    if (is_needed[id] != 0) task.for_each_parent(id, [&](SubtaskId parent) { is_needed[parent] = 1; });
  }
  return is_needed;
}

void keep_only(const Table<SubtaskId, std::uint8_t>& is_needed, std::span<const FileId> results, Task& task) {
  const Table<SubtaskId, Subtask> subtasks = std::exchange(task.subtasks, {});
  const Table<FileId, File> files = std::exchange(task.files, {});
  Table<SubtaskId, SubtaskId> new_subtasks(subtasks.size());
  Table<FileId, std::optional<FileId>> new_files(files.size());
  task.results.clear();
  const auto renumber = [&](FileId& id) {
    if (!new_files[id]) {
      File file = files[id];
      if (file.maker) file.maker = new_subtasks[*file.maker];
      file.kind = FileKind::plain;
      const bool is_aim = std::ranges::binary_search(results, id);
      file.is_only_kept = file.is_only_kept && !is_aim;
      const bool is_result = is_aim || file.is_only_kept;
      new_files[id] = task.files.add(std::move(file));
      if (is_result) task.results.push_back(*new_files[id]);
    }
    id = *new_files[id];
  };
  for (const SubtaskId id : subtasks.ids()) {
    if (is_needed[id] == 0) continue;
    Subtask& subtask = task.subtasks[new_subtasks[id] = task.subtasks.add(subtasks[id])];
    for (SubtaskId& parent : subtask.after) parent = new_subtasks[parent];
    Few<FileId> required = subtask.required ? *subtask.required : Few<FileId>();
    for (Few<FileId>* list : {&subtask.inputs, &subtask.outputs, &required}) std::ranges::for_each(*list, renumber);
    std::ranges::sort(subtask.inputs);
    if (subtask.required) subtask.required = std::move(required);
  }
  task.recipe.clear();
  task.loops.clear();
  for (Rule& rule : task.rules) {
    rule.stage = 0;
    rule.is_in_loop = false;
  }
}

/// A rule brings all its subtasks, and those their ancestors. A loop cannot do without any of its rules.
std::set<RuleId> rules_needed_by(std::vector<SubtaskId> subtasks, const Task& task) {
  std::set<RuleId> rules;
  for (const RuleId rule : task.rules.ids()) {
    if (task.rules[rule].is_in_loop) rules.insert(rule);
  }
  for (std::size_t known = std::string::npos; std::exchange(known, rules.size()) != rules.size();) {
    for (const SubtaskId id : task.subtasks.ids()) {
      if (rules.contains(task.subtasks[id].rule) && task.subtasks[id].kind != SubtaskKind::junction)
        subtasks.push_back(id);
    }
    const Table<SubtaskId, std::uint8_t> is_needed = with_ancestors(task, std::exchange(subtasks, {}));
    for (const SubtaskId id : task.subtasks.ids()) {
      if (is_needed[id] != 0 && task.subtasks[id].kind != SubtaskKind::junction) rules.insert(task.subtasks[id].rule);
    }
  }
  return rules;
}

}  // namespace

bool cut_down_to(std::span<const std::string> targets, const Spec& spec, Task& task, Recipe& recipe) {
  Aims aims;
  for (const std::string& target : targets) {
    const std::size_t before = aims.subtasks.size();
    aim_at_subtasks(target, spec, task, aims);
    if (aims.subtasks.size() == before) aim_at_path(target, spec, task, aims);
    if (aims.subtasks.size() == before) refuse_target(target, task);
  }
  sort_unique(aims.files);
  const Table<SubtaskId, std::uint8_t> is_needed = with_ancestors(task, aims.subtasks);
  bool needs_the_unknown = false;
  for (const SubtaskId id : task.subtasks.ids())
    needs_the_unknown |= is_needed[id] != 0 && task.subtasks[id].kind == SubtaskKind::placeholder;
  if (!needs_the_unknown) {
    keep_only(is_needed, aims.files, task);
    return true;
  }
  const std::set<RuleId> rules = rules_needed_by(aims.subtasks, task);
  for (const RuleId rule : task.rules.ids()) {
    if (!rules.contains(rule)) recipe.left_out.insert(rule);
  }
  sort_unique(aims.paths);
  recipe.results = std::move(aims.paths);
  return false;
}

void narrow(Spec& spec, const Recipe& recipe) {
  if (recipe.results.empty() && recipe.left_out.empty()) return;
  spec.results.emplace();
  for (const std::string& path : recipe.results) spec.results->push_back({path});
  for (const RuleId rule : recipe.left_out) {
    if (spec.rules.contains(rule)) spec.rules[rule].is_left_out = true;
  }
}

}  // namespace artel::task_file
