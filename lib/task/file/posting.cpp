#include "lib/task/file/posting.hpp"

#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/connector.hpp"
#include "lib/task/file/declarer.hpp"
#include "lib/task/file/expander.hpp"
#include "lib/task/file/order.hpp"
#include "lib/task/file/until.hpp"

namespace artel::task_file {
namespace {

struct Expanded {
  Task task;
  std::vector<std::string> matched;
  RulePairs doubts;
  bool has_placeholders = false;
};

[[noreturn]] void refuse_unmatched(const UnmatchedPattern& pattern, const UnorderedTask& unordered, Disk& disk) {
  if (is_absolute(pattern.path)) {
    refuse_at(pattern.line, "no file on this machine matches {}; if only other machines have them, list the values",
              quote(pattern.path.text));
  }
  const bool is_made = !Finder(unordered.outputs, disk).match(pattern.path).paths.empty() ||
                       !unordered.unmade.near(pattern.path).empty();
  refuse_at(
      pattern.line, "no file beside the task file matches {}; {}", quote(pattern.path.text),
      is_made ? "to loop over outputs, repeat the loop of their maker, or name a directory that another subtask lists "
                "in 'outputs' with a closing '/'"
              : "check the folder and the names");
}

/// Those that were only ever listed along with a directory that holds them. Shipped files come last.
void drop_unread_shipped(Task& task, const TaskEditor& editor) {
  Table<FileId, FileId> new_id(task.files.size());
  std::size_t kept = 0;
  for (const FileId id : task.files.ids()) {
    if (!task.files[id].maker && !editor.is_read(id) && !editor.is_result(id)) continue;
    new_id[id] = static_cast<FileId>(kept++);
    if (new_id[id] != id) task.files[new_id[id]] = std::move(task.files[id]);
  }
  if (kept == task.files.size()) return;
  task.files.resize(kept);
  for (FileId& result : task.results) result = new_id[result];
  for (Subtask& subtask : task.subtasks) {
    for (FileId& input : subtask.inputs) input = new_id[input];
  }
}

/// Gives nothing, and fills in `leftovers`, if a pattern took in those of an earlier run. They cannot be told from
/// inputs until all outputs are known.
std::optional<Expanded> try_to_expand(const Sources& sources, std::optional<Outputs>& leftovers) {
  Task task = sources.spec.header;
  TaskEditor editor(task);
  UnorderedTask unordered(editor);
  unordered.round_patterns.emplace(sources.spec, unordered.loops.last_rounds);
  if (leftovers) unordered.leftovers = std::move(*leftovers);
  Declarer declarer(sources, unordered);
  const std::vector<SubtaskId> declared = declarer.declare_rules();
  const auto is_made = [&](const std::string& path) { return unordered.outputs.covers(path); };
  if (!leftovers && std::ranges::any_of(unordered.matched, is_made)) {
    leftovers = std::move(unordered.outputs);
    return std::nullopt;
  }
  if (unordered.unmatched) refuse_unmatched(*unordered.unmatched, unordered, sources.loop_disk);
  if (declared.empty()) {
    refuse_at(sources.spec.rules.front().line,
              "every loop is empty, or left out by `when`, so there is nothing to run; give one some values");
  }
  Connector(sources, unordered).connect(declared);

  average_estimates(task);
  const bool has_placeholders = !unordered.certain.empty();
  has_placeholders ? drop_unlikely_links(task, std::move(unordered.certain)) : drop_unread_shipped(task, editor);
  const std::vector<SubtaskId> order = checked_order(sources.spec, task);
  return Expanded{renumbered(std::move(task), order), std::move(unordered.matched), std::move(unordered.doubts),
                  has_placeholders};
}

Expanded expand_all(const Sources& sources) {
  for (std::optional<Outputs> leftovers;;) {
    if (std::optional<Expanded> expanded = try_to_expand(sources, leftovers)) return std::move(*expanded);
  }
}

/// A reader cannot wait for a placeholder that waits for it, so there the file on disk is the one that is meant.
RulePairs doubts_to_dismiss(const Task& task, const RulePairs& doubts) {
  std::set<RuleId> makers;
  for (const auto& doubt : doubts) makers.insert(doubt.second);
  RulePairs dismissed;
  for (const RuleId maker : makers) {
    Table<SubtaskId, bool> is_awaited(task.subtasks.size());
    for (std::size_t index = task.subtasks.size(); index-- > 0;) {
      const Subtask& subtask = task.subtasks[static_cast<SubtaskId>(index)];
      const bool is_start = subtask.kind == SubtaskKind::placeholder && subtask.rule == maker;
      if (!is_start && !is_awaited[static_cast<SubtaskId>(index)]) continue;
      if (subtask.kind != SubtaskKind::junction && doubts.contains({subtask.rule, maker})) {
        dismissed.emplace(subtask.rule, maker);
      }
      task.for_each_parent(static_cast<SubtaskId>(index), [&](SubtaskId parent) { is_awaited[parent] = true; });
    }
  }
  return dismissed;
}

/// Its mistakes are thrown as an InputError, which already says where they are.
void try_the_first_round(const Task& posted) {
  Task task = without_subtasks(posted);
  Expander expander(task);
  expander.start_over({});
  expander.add_rounds(1);
}

void refuse_increments(const Spec& spec) {
  for (const RuleSpec& rule : spec.rules) {
    for (const auto* entries : {&rule.inputs, &rule.outputs, &rule.after}) {
      for (const Text& entry : *entries) at_line(entry.line, [&] { refuse_increment(entry.value); });
    }
  }
}

}  // namespace

Task expand_for_posting(const Spec& spec, Recipe& recipe, Disk disk, Disk root) {
  refuse_increments(spec);
  const Feeds feeds(spec);
  feeds.refuse_loops_over_own_outputs();
  Disk loop_disk = disk;
  AbsolutePaths absolute(std::move(root));
  Expanded expanded = expand_all({spec, feeds, loop_disk, disk, absolute});
  if (!expanded.has_placeholders) {
    if (!spec.stops.empty())
      refuse_at(spec.stops.at(spec.header.loops.front().variable).line,
                "this loop has no subtasks; give its 'foreach' some values");
    for (File& file : expanded.task.files) file.kind = FileKind::plain;
    return std::move(expanded.task);
  }
  recipe.dismissed = doubts_to_dismiss(expanded.task, expanded.doubts);
  if (recipe.dismissed != expanded.doubts)
    expanded = expand_all({spec, feeds, loop_disk, disk, absolute, &recipe.dismissed});
  const std::set<std::string> matched(expanded.matched.begin(), expanded.matched.end());
  recipe.matched.assign(matched.begin(), matched.end());
  recipe.found = disk.found();
  recipe.absolute = absolute.matched();
  expanded.task.recipe = encode_recipe(recipe);
  if (!expanded.task.loops.empty()) {
    assign_stages(spec, expanded.task);
    try_the_first_round(expanded.task);
  }
  return std::move(expanded.task);
}

}  // namespace artel::task_file
