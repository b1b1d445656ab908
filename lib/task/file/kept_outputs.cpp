#include "lib/task/file/kept_outputs.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"

namespace artel::task_file {

KeptOutputs::KeptOutputs(const Spec& spec, UnorderedTask& unordered) : unordered_(unordered) {
  for (const Text& text : spec.keep) {
    at_line(text.line, [&] {
      const Expansion path = expand(text.value, {&spec.vars});
      entries_.push_back({path, text.line, globs_for(path)});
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
      if (std::ranges::none_of(entry.globs, [&file](const Glob& glob) { return glob.covers(file.path); })) continue;
      entry.has_matched = true;
      kept_.insert(id);
      unordered_.editor.keep_on_the_board(id);
    }
  }
}

void KeptOutputs::restore() {
  for (const FileId id : kept_) unordered_.editor.keep_on_the_board(id);
}

void KeptOutputs::refuse_unmatched(const PatternIndex& conditional) const {
  for (const Entry& entry : entries_) {
    if (entry.has_matched || !unordered_.unmade.near(entry.path).empty() || !conditional.near(entry.path).empty())
      continue;
    Suggestion suggestion(entry.path.text);
    for (const File& file : unordered_.task.files) {
      if (file.maker) suggestion.consider(file.path);
    }
    refuse_at(entry.line, "'keep' names {}, which no subtask makes; {}", quote(entry.path.text),
              suggestion.or_else("name an output, a folder of outputs or a glob"));
  }
}

}  // namespace artel::task_file
