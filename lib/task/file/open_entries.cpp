#include "lib/task/file/open_entries.hpp"

#include "lib/base/sort_unique.hpp"

namespace artel::task_file {

SubtaskId OpenEntries::add(Entry entry, RuleId rule, const Links& links) {
  const SubtaskId junction = unordered_.editor.add({.rule = rule, .kind = SubtaskKind::junction});
  if (!entry.key.empty()) by_key_[entry.key] = junction;
  link(junction, entries_[junction] = {std::move(entry)}, links);
  return junction;
}

std::optional<SubtaskId> OpenEntries::find(const std::string& key) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end() || unordered_.task.subtasks[found->second].is_retired) return std::nullopt;
  return found->second;
}

void OpenEntries::extend(const Batch& batch) {
  std::map<SubtaskId, std::size_t> released;
  for (const SubtaskId junction : batch.waiting_junctions) ++released[junction];
  Disk no_disk;
  Finder finder(batch.outputs, no_disk);
  for (const auto& [junction, placeholders] : released) {
    const auto open = entries_.find(junction);
    if (open == entries_.end()) continue;
    State& state = open->second;
    const Found found = at_line(state.entry.line, [&] { return find_in(batch, finder, state.entry); });
    link(junction, state, found.links);
    state.placeholders -= placeholders;
    if (state.placeholders == 0 || found.is_final) close(junction);
  }
}

OpenEntries::Found OpenEntries::find_in(const Batch& batch, Finder& finder, const Entry& entry) const {
  Found found;
  if (const auto* path = std::get_if<Expansion>(&entry.wanted)) {
    for (const Finder::Source& source : finder.sources_of(*path)) {
      if (source.made) found.links.files.push_back(*source.made);
    }
    for (const PatternIndex::Output* output : batch.unmade.near(*path))
      found.links.after.push_back(output->placeholder);
    found.is_final = path->wildcards.empty() && batch.outputs.covers(normal_path(path->text));
  } else {
    const auto& name = std::get<std::string>(entry.wanted);
    for (const SubtaskId subtask : batch.subtasks) {
      if (!names_.may_mean(name, subtask)) continue;
      found.links.after.push_back(subtask);
      found.is_final |= unordered_.task.subtasks[subtask].kind == SubtaskKind::command &&
                        unordered_.task.rule_of(subtask).name != name;
    }
  }
  found.links.sort();
  return found;
}

void OpenEntries::link(SubtaskId junction, State& state, const Links& links) {
  const Task& task = unordered_.task;
  unordered_.editor.count_links(links.size());
  unordered_.editor.link(junction, links);
  for (const SubtaskId parent : links.after) {
    if (task.subtasks[parent].kind == SubtaskKind::placeholder) ++state.placeholders;
  }
  for (const FileId file : links.files) {
    if (state.entry.is_result && task.files[file].maker) unordered_.editor.set_result(file, true);
  }
}

void OpenEntries::close(SubtaskId junction) {
  const State state = std::move(entries_.extract(junction).mapped());
  by_key_.erase(state.entry.key);
  closed_.readers.insert(closed_.readers.end(), state.readers.begin(), state.readers.end());
  closed_.has_result |= state.entry.is_result;
  unordered_.editor.retire_if_unused(junction);
}

OpenEntries::Closed OpenEntries::take_closed() {
  sort_unique(closed_.readers);
  return std::exchange(closed_, {});
}

}  // namespace artel::task_file
