#include "lib/task/file/task_file.hpp"

#include "lib/base/error.hpp"
#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/one_liner.hpp"
#include "lib/task/file/unordered_task.hpp"

namespace artel {
namespace task_file {
namespace {

namespace fs = std::filesystem;

SheetReader sheets_in(const fs::path& folder, Recipe& recipe) {
  return [&](const std::string& path) -> const std::string& {
    const auto [sheet, is_new] = recipe.sheets.try_emplace(path);
    if (!is_new) return sheet->second;
    if (std::error_code absent; fs::is_other(folder / path, absent))
      refuse("the sheet {} is a pipe or a device; save its content in a file", quote(path));
    sheet->second = read_whole(folder / path, fmt::format("put the sheet {} beside the task file", quote(path)));
    return sheet->second;
  };
}

Task build(const Sources& sources, UnorderedTask& unordered) {
  unordered = declare(sources);
  connect(sources, unordered);
  return put_in_order(sources.spec, unordered);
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
      for (const SubtaskId parent : subtask.after) is_awaited[parent] = true;
      for (const FileId input : subtask.inputs) {
        if (const auto& parent = task.files[input].maker) is_awaited[*parent] = true;
      }
    }
  }
  return dismissed;
}

void refuse_increments(const Spec& spec) {
  for (const RuleSpec& rule : spec.rules) {
    for (const auto* entries : {&rule.inputs, &rule.outputs, &rule.after}) {
      for (const Text& entry : *entries) at_line(entry.line, [&] { refuse_increment(entry.value); });
    }
  }
}

LoadedTask expand_on_disk(const Spec& spec, const fs::path& folder, Recipe& recipe, const PathFilter& visibility) {
  refuse_increments(spec);
  const Feeds feeds(spec);
  feeds.refuse_loops_over_own_outputs();
  Disk disk(folder, visibility);
  Disk loop_disk(folder, visibility);
  UnorderedTask unordered;
  Task task = build({spec, feeds, loop_disk, disk}, unordered);
  if (unordered.certain.empty()) {
    for (File& file : task.files) file.kind = FileKind::plain;
    return {std::move(task), folder};
  }
  recipe.dismissed = doubts_to_dismiss(task, unordered.doubts);
  if (recipe.dismissed != unordered.doubts)
    task = build({spec, feeds, loop_disk, disk, nullptr, &recipe.dismissed}, unordered);
  const std::set<std::string> matched(unordered.matched.begin(), unordered.matched.end());
  recipe.matched.assign(matched.begin(), matched.end());
  recipe.found = disk.found();
  task.recipe = encode_recipe(recipe);
  return {std::move(task), folder};
}

/// The task's own terms come first. Without a budget, a subtask's deadline has no effect.
void add_up_terms(const Spec& spec, Task& task) {
  std::optional<Amount> budget;
  std::optional<Duration> deadline;
  for (const Subtask& subtask : task.subtasks) {
    const RuleSpec& rule = spec.rules[subtask.rule];
    if (subtask.kind == SubtaskKind::junction) continue;
    deadline = std::max(deadline, rule.deadline);
    if (task.budget || !rule.budget) continue;
    budget = budget.value_or(0) + *rule.budget;
    if (budget > to_amount(units_max))
      refuse_at(rule.line, "the subtasks' budgets add up to over 1000000000; lower them");
  }
  if (!task.budget) task.budget = budget;
  if (task.budget && !task.deadline) task.deadline = deadline;
}

/// The source is read only once, since it may be a pipe.
LoadedTask load(const fs::path& path, const std::shared_ptr<const std::string>& source,
                const std::vector<Variable>& overrides, const PathFilter& visibility) {
  LoadedTask loaded = in_file(path.string(), [&] {
    Recipe recipe{.file = path.filename(), .source = *source, .overrides = overrides};
    const fs::path folder = fs::absolute(path).parent_path();
    const Spec spec = read_spec(Document(recipe.source).root(), path.stem(), overrides, sheets_in(folder, recipe));
    LoadedTask expanded = expand_on_disk(spec, folder, recipe, visibility);
    add_up_terms(spec, expanded.task);
    return expanded;
  });
  loaded.reload = [=](const PathFilter& other) { return load(path, source, overrides, other); };
  return loaded;
}

LoadedTask load(const OneLiner& line, const fs::path& folder, const PathFilter& visibility) {
  LoadedTask loaded = in_file("", [&] {
    Recipe recipe;
    return expand_on_disk(read_one_liner(line, sheets_in(folder, recipe)), folder, recipe, visibility);
  });
  loaded.reload = [=](const PathFilter& other) { return load(line, folder, other); };
  return loaded;
}

void fill_in_shipped(const Task& posted, Task& task) {
  std::unordered_map<std::string_view, const File*> shipped;
  for (const File& file : posted.files) {
    if (!file.maker) shipped.emplace(file.path, &file);
  }
  for (File& file : task.files) {
    if (file.maker) continue;
    const auto found = shipped.find(file.path);
    if (found == shipped.end()) refuse("{} was not shipped with the task; name it in 'inputs'", quote(file.path));
    file.shipped = found->second->shipped;
  }
}

Task grow(const Task& posted, const Recipe& recipe, const Contents& contents) {
  const SheetReader sheets = [&](const std::string& path) -> const std::string& {
    const auto sheet = recipe.sheets.find(path);
    if (sheet == recipe.sheets.end()) refuse("the sheet {} was not posted with the task; post it again", quote(path));
    return sheet->second;
  };
  const Spec spec = read_spec(Document(recipe.source).root(), posted.name, recipe.overrides, sheets);
  Disk loop_disk(recipe.matched);
  Disk input_disk(recipe.found);
  UnorderedTask unordered;
  Task task = build({spec, Feeds(spec), loop_disk, input_disk, &contents, &recipe.dismissed}, unordered);
  fill_in_shipped(posted, task);
  // All but the graph is as it was posted, with whatever the client changed after reading the file.
  const auto loop_size = [](const Rule& rule) { return rule.loop.size(); };
  if (!std::ranges::equal(task.rules, posted.rules, {}, loop_size, loop_size)) {
    refuse("the task's recipe does not fit its subtasks; post it again");
  }
  return {.format = posted.format,
          .name = posted.name,
          .env = posted.env,
          .shell = posted.shell,
          .deadline = posted.deadline,
          .reward = posted.reward,
          .rules = posted.rules,
          .subtasks = std::move(task.subtasks),
          .files = std::move(task.files),
          .results = std::move(task.results),
          .fail_fast = posted.fail_fast,
          .forced = posted.forced,
          .precedents = posted.precedents,
          .budget = posted.budget};
}

}  // namespace
}  // namespace task_file

LoadedTask load_task_file(const std::filesystem::path& path, const std::vector<Variable>& overrides) {
  const auto read = [&] { return task_file::read_whole(path, "give the path of a task file"); };
  return task_file::load(path, std::make_shared<const std::string>(task_file::in_file(path.string(), read)), overrides,
                         {});
}

LoadedTask load_one_liner(const OneLiner& line, const std::filesystem::path& folder) {
  ARTEL_ASSERT(!line.command.empty());
  return task_file::load(line, folder, {});
}

Task grow_task(const Task& posted, const Contents& contents) {
  if (posted.recipe.empty()) return posted;
  const task_file::Recipe recipe = task_file::decode_recipe(posted.recipe);
  return task_file::in_file(recipe.file, [&] { return task_file::grow(posted, recipe, contents); });
}

}  // namespace artel
