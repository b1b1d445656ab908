#include <algorithm>

#include "lib/task/file/draft.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/unroller.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

[[noreturn]] void refuse_overlap(const Spec& spec, const Task& task, const std::string& path, const File& other) {
  const SubtaskId maker = other.maker.value_or(SubtaskId());
  const std::string who = fmt::format("{} (line {})", name_of(task, maker), spec.rules[task.subtasks[maker].rule].line);
  if (without_slash(path) != without_slash(other.path)) {
    refuse("the output {} overlaps {}, which {} makes; no output may lie inside another, so move one", quote(path),
           quote(other.path), who);
  }
  const bool is_sibling = task.subtasks[maker].rule == task.subtasks.back().rule;
  refuse("{} is also made by {}; {}", quote(path), who,
         is_sibling ? "put every loop variable in the path" : "give each path one maker");
}

void declare_output(const Spec& spec, const Expansion& expansion, SubtaskId subtask, Draft& draft) {
  for (const Expansion::Wildcard& wildcard : expansion.wildcards) {
    if (expansion.text[wildcard.position] != '*') continue;
    refuse("the output {} cannot be a glob; name each file, or a directory that holds them, with a closing '/'",
           quote(expansion.text));
  }
  const std::string path = normal_path(expansion.text);
  const auto other = draft.outputs.add(path, static_cast<FileId>(draft.task.files.size()));
  if (!other) return draft.task.subtasks[subtask].outputs.push_back(draft.add_file({.path = path, .maker = subtask}));
  // A subtask may name its own output twice, as when two expressions come to the same number.
  const File& file = draft.task.files[*other];
  if (file.maker != subtask || file.path != path) refuse_overlap(spec, draft.task, path, file);
}

Draft declare_with(const Spec& spec, Unroller& unroller) {
  Draft draft{.task = spec.header};
  for (const RuleId rule : spec.rules.ids()) {
    unroller.unroll(spec.header.rules[rule], spec.rules[rule], [&](const Unroller::Row& values) {
      for (const std::string& value : values) draft.count_text(value);
      const SubtaskId subtask = draft.task.subtasks.add({.rule = rule, .values = values});
      draft.in_subtask(subtask, spec.vars, [&](const Scope& scope) {
        for (const Text& output : spec.rules[rule].outputs) {
          at_line(output.line, [&] { declare_output(spec, expand(output.value, scope), subtask, draft); });
        }
      });
    });
  }
  return draft;
}

void require_subtasks(const Spec& spec, const Unroller& unroller, const Draft& draft, Disk& disk) {
  if (const auto& pattern = unroller.unmatched()) {
    const bool is_made = !Finder(draft.outputs, disk).match(pattern->path).paths.empty();
    refuse_at(pattern->line, "no file beside the task file matches {}; {}", quote(pattern->path.text),
              is_made
                  ? "this release cannot loop over what subtasks make, so loop over a range, a list or shipped files"
                  : "check the folder and the names");
  }
  if (draft.task.subtasks.empty()) {
    refuse_at(spec.rules.front().line, "every loop is empty, so there is nothing to run; give one some values");
  }
}

}  // namespace

void Draft::count_text(std::string_view text) {
  expanded_bytes += text.size();
  if (expanded_bytes > expanded_bytes_max) {
    refuse("the task's paths and loop values come to over {} MiB; shorten them", expanded_bytes_max / mebibyte);
  }
}

FileId Draft::add_file(File file) {
  if (task.files.size() == files_max) refuse("the task has over {} files; gather some into directories", files_max);
  count_text(file.path);
  return task.files.add(std::move(file));
}

Draft declare(const Spec& spec, Disk& disk) {
  const Outputs none;
  Unroller unroller(spec.vars, disk, none);
  Draft draft = declare_with(spec, unroller);
  if (std::ranges::none_of(unroller.matched(), [&](const std::string& path) { return draft.outputs.covers(path); })) {
    require_subtasks(spec, unroller, draft, disk);
    return draft;
  }
  // A pattern took in the leftovers of an earlier run. They could not be told from inputs until now, so start again.
  Unroller wiser(spec.vars, disk, draft.outputs);
  Draft second = declare_with(spec, wiser);
  require_subtasks(spec, wiser, second, disk);
  return second;
}

}  // namespace artel::task_file
