#include "cli/reuse_reasons.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/environment.hpp"
#include "cli/phrases.hpp"
#include "lib/graph/mentions.hpp"
#include "lib/journal/cached_runs.hpp"

namespace artel::cli {
namespace {

/// All that a context of the subtask may have a mark for, each with what a user would call it.
std::map<std::string, std::string> parts_of_context(const Task& task, SubtaskId subtask) {
  const Rule& rule = task.rule_of(subtask);
  std::map<std::string, std::string> parts;
  // If the agent had another home, no mark matches.
  const std::map<std::string, std::string> home{{"HOME", own_variable("HOME")}};
  for (const auto& [name, use] : mentions_in(rule.run, task.shell_of(rule), variables_of(task, subtask), home))
    parts[name] =
        name.starts_with('/') ? std::filesystem::path(name).lexically_normal().native() : "the program " + name;
  for (const std::string& path : task.subtasks[subtask].absolute_paths()) parts[path] = path;
  for (const std::string& name : inherited_variable_names()) parts['$' + name] = "its agent's $" + name;
  return parts;
}

std::string what_changed_outside(const Task& task, SubtaskId subtask, const Context& before,
                                 std::span<const std::uint32_t> now) {
  const std::set<std::uint32_t> old_marks(before.marks.begin(), before.marks.end());
  const std::set<std::uint32_t> new_marks(now.begin(), now.end());
  std::vector<std::uint32_t> differing;
  if (!old_marks.empty() && !new_marks.empty())
    std::ranges::set_symmetric_difference(old_marks, new_marks, std::back_inserter(differing));
  std::vector<std::string> changed;
  std::vector<std::string> paths;
  for (const auto& [name, part] : parts_of_context(task, subtask)) {
    const std::uint32_t own = context_mark(name, {}) >> mark_content_bits;
    if (std::ranges::any_of(differing, [own](std::uint32_t mark) { return mark >> mark_content_bits == own; }))
      changed.push_back(part);
    if (name.starts_with('/') && !name.starts_with("/dev/")) paths.push_back(name);
  }
  if (!changed.empty()) return abridge(changed) + " changed";
  const Software& software = task.rule_of(subtask).software;
  if (software.kind == Software::Kind::conda && !software.is_input && !differing.empty())
    return fmt::format("the conda environment {} changed, or a variable that it gets from its agent",
                       abridge({software.source}));
  return "a program or an absolute path that it names changed, or a variable that it gets from its agent" +
         (paths.empty() ? "" : "; it names " + abridge(paths));
}

}  // namespace

std::string why_never_reused(const Task& task, SubtaskId subtask, EarlierTasks& earlier) {
  if (task.forced) return "the task was posted with --force";
  if (is_rerun(task, subtask)) return "--rerun names it";
  if (!task.rule_of(subtask).cache) return "it has `cache: false`";
  if (!is_reusable(task, subtask)) return "it has no outputs";
  if (!cached_runs_of(task, subtask).empty()) return {};
  if (task.rule_of(subtask).needs.volunteers) return "only a trusted run is reused, and there was no earlier one";
  const std::string change = earlier.what_changed(task, subtask);
  return change.empty() ? "no earlier run with the same command, variables, tags and outputs has succeeded" : change;
}

std::string why_not_reused(const View& view, SubtaskId subtask, EarlierTasks& earlier,
                           std::span<const std::uint32_t> marks) {
  const Task& task = view.task();
  if (std::string reason = why_never_reused(task, subtask, earlier); !reason.empty()) return reason;
  const std::span<const CachedRun> cached_runs = cached_runs_of(task, subtask);
  const Lineage& lineage = view.lineage();
  const auto has_the_inputs = [&](const CachedRun& run) { return run.read == lineage.fingerprint(subtask); };
  if (std::ranges::any_of(cached_runs, has_the_inputs)) {
    if (lineage.has_a_cached_run(subtask)) return "no agent still had the files of its earlier run";
    const auto nearest = std::ranges::find_if(cached_runs, [&](const CachedRun& run) {
      return has_the_inputs(run) && run.context.after_or_zero() == lineage.after_key(subtask);
    });
    if (nearest == cached_runs.end()) return "a subtask that it is `after` changed, or has `cache: false`";
    return what_changed_outside(task, subtask, nearest->context, marks);
  }
  std::vector<std::string> changed;
  for (const FileId input : changed_inputs(lineage, subtask, cached_runs)) changed.push_back(task.files[input].path);
  return changed.empty() ? "its inputs have changed" : fmt::format("{} changed", abridge(changed));
}

}  // namespace artel::cli
