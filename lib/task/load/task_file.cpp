#include "lib/task/load/task_file.hpp"

#include "lib/base/error.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/params.hpp"
#include "lib/task/file/posting.hpp"
#include "lib/task/file/sheet.hpp"
#include "lib/task/file/targets.hpp"
#include "lib/task/file/task_document.hpp"
#include "lib/task/load/folder_with_outputs.hpp"
#include "lib/task/load/local_folder.hpp"
#include "lib/task/load/one_liner.hpp"

namespace artel {
namespace task_file {
namespace {

namespace fs = std::filesystem;

SheetReader sheets_in(const fs::path& folder, Recipe& recipe) {
  return [&](const std::string& path) -> const std::string& {
    const auto [sheet, is_new] = recipe.sheets.try_emplace(path);
    if (!is_new) return sheet->second;
    const std::string name = fmt::format("the {} {}", is_sheet(path) ? "sheet" : "file", quote(path));
    if (std::error_code absent; fs::is_other(folder / path, absent))
      refuse("{} is a pipe or a device; save its content in a file", name);
    sheet->second = read_whole(folder / path, fmt::format("put {} beside the task file", name));
    return sheet->second;
  };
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

/// What a reading sees, and what it is after.
struct Sight {
  std::vector<std::string> made;
  PathFilter visibility;
  std::vector<std::string> targets;
};

LoadedTask expand_on_disk(Spec spec, const fs::path& folder, const Recipe& recipe, const Sight& sight) {
  const LocalFolder local(folder);
  const LocalFolder root("/");
  const FolderWithOutputs seen(local, sight.made);
  const std::vector<std::string>& targets = sight.targets;
  Recipe narrowed = recipe;
  const auto expand = [&](Recipe own) {
    return expand_for_posting(spec, own, seen.disk(sight.visibility), Disk(root));
  };
  Task task = expand(recipe);
  if (!targets.empty() && !cut_down_to(targets, spec, task, narrowed)) {
    narrow(spec, narrowed);
    task = expand(std::move(narrowed));
  }
  task.has_targets = !targets.empty();
  add_up_terms(spec, task);
  return {std::move(task), folder, {spec.remarks.begin(), spec.remarks.end()}};
}

/// The source is read only once, since it may be a pipe.
LoadedTask load(const fs::path& path, const std::shared_ptr<const std::string>& source,
                const std::vector<Variable>& overrides, const Sight& sight) {
  std::vector<std::string> files{path};
  LoadedTask loaded = in_files(files, [&] {
    Recipe recipe{.file = path.filename(), .source = *source, .overrides = overrides};
    const fs::path folder = fs::absolute(path).parent_path();
    const SheetReader sheets = sheets_in(folder, recipe);
    Spec spec = read_spec(TaskDocument(recipe.source, sheets, files).root(), path.stem(), overrides, sheets);
    return expand_on_disk(std::move(spec), folder, recipe, sight);
  });
  loaded.reload = [=](const PathFilter& other, const std::vector<std::string>& aims) {
    return load(path, source, overrides, {sight.made, other, aims});
  };
  return loaded;
}

LoadedTask load(const OneLiner& line, const fs::path& folder, const Sight& sight) {
  LoadedTask loaded = in_file("", [&] {
    Recipe recipe;
    Spec spec = read_one_liner(line, sheets_in(folder, recipe));
    return expand_on_disk(std::move(spec), folder, recipe, sight);
  });
  loaded.reload = [=](const PathFilter& other, const std::vector<std::string>& aims) {
    return load(line, folder, {sight.made, other, aims});
  };
  return loaded;
}

}  // namespace
}  // namespace task_file

LoadedTask load_task_file(const std::filesystem::path& path, const std::vector<Variable>& overrides,
                          const std::vector<std::string>& made) {
  const auto read = [&] { return task_file::read_whole(path, "give the path of a task file"); };
  return task_file::load(path, std::make_shared<const std::string>(task_file::in_file(path.string(), read)), overrides,
                         {made});
}

LoadedTask load_task_text(const std::filesystem::path& path, std::string text) {
  return task_file::load(path, std::make_shared<const std::string>(std::move(text)), {}, {});
}

std::vector<Variable> load_overrides(const std::filesystem::path& path) {
  return task_file::in_file(path.string(), [&] {
    const task_file::Document document(task_file::read_whole(path, "give the path of a YAML or JSON file"));
    return task_file::read_overrides(document.root());
  });
}

LoadedTask load_one_liner(const OneLiner& line, const std::filesystem::path& folder,
                          const std::vector<std::string>& made) {
  ARTEL_ASSERT(!line.command.empty());
  return task_file::load(line, folder, {made});
}

}  // namespace artel
