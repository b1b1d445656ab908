#include "lib/task/file/kept_outputs.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

/// It matches the path, a folder that the path lies in, or something in the directory that the path is.
bool covers(const Glob& glob, std::string_view path) {
  if (path.ends_with('/') && glob.reaches_into(path)) return true;
  return depth_of(path) >= glob.parts.size() &&
         std::ranges::all_of(glob.parts, [&path](const NamePattern& part) { return part.matches(take_part(path)); });
}

}  // namespace

KeptOutputs::KeptOutputs(const Spec& spec, UnorderedTask& unordered) : unordered_(unordered) {
  for (const Text& text : spec.keep) {
    at_line(text.line, [&] {
      const Expansion path = expand(text.value, {&spec.vars});
      entries_.push_back({path, text.line, {Glob::parse(path, Brackets::literal), Glob::parse(path, Brackets::sets)}});
    });
  }
}

void KeptOutputs::consider(std::span<const FileId> files) {
  if (entries_.empty()) return;
  const Task& task = unordered_.task;
  for (const FileId id : files) {
    const File& file = task.files[id];
    kept_.erase(id);
    if (!file.maker || file.kind == FileKind::piece || task.subtasks[*file.maker].is_retired) continue;
    for (Entry& entry : entries_) {
      if (std::ranges::none_of(entry.globs, [&file](const Glob& glob) { return covers(glob, file.path); })) continue;
      entry.has_matched = true;
      kept_.insert(id);
      unordered_.editor.keep_on_the_board(id);
    }
  }
}

void KeptOutputs::restore() {
  for (const FileId id : kept_) unordered_.editor.keep_on_the_board(id);
}

void KeptOutputs::refuse_unmatched() const {
  for (const Entry& entry : entries_) {
    if (entry.has_matched || !unordered_.unmade.near(entry.path).empty()) continue;
    Suggestion suggestion(entry.path.text);
    for (const File& file : unordered_.task.files) {
      if (file.maker) suggestion.consider(file.path);
    }
    refuse_at(entry.line, "'keep' names {}, which no subtask makes; {}", quote(entry.path.text),
              suggestion.or_else("name an output, a folder of outputs or a glob"));
  }
}

}  // namespace artel::task_file
