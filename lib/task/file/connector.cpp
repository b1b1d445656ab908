#include "lib/task/file/connector.hpp"

#include "lib/task/file/limits.hpp"

namespace artel::task_file {
namespace {

bool may_recur(const Text& entry, const Scope& scope) {
  return !std::ranges::all_of(scope.loop, [&](const std::string& name) { return mentions(entry.value, name); });
}

}  // namespace

void Connector::connect(std::span<const SubtaskId> declared) {
  resolver_.take_in(declared);
  const OpenEntries::Closed closed = open_entries_.take_closed();
  for (const SubtaskId reader : closed.readers) {
    editor_.unlink(reader);
    connect(reader);
  }
  for (const SubtaskId subtask : declared) {
    if (!task_.subtasks[subtask].is_retired) connect(subtask);
  }
  editor_.retire_unused_junctions();
  if (!spec_.results) return choose_unread_results();
  editor_.take_touched();
  if (std::exchange(are_results_due_, false) || closed.has_result) choose_named_results(*spec_.results);
}

void Connector::connect(SubtaskId id) {
  const bool is_placeholder = task_.subtasks[id].kind == SubtaskKind::placeholder;
  // Until it is posted, a placeholder is connected as if it were a command: that shows most mistakes at once.
  if (is_placeholder && !sources_.is_posted) unordered_.certain[id] = unordered_.origin_of(id)->links;
  unordered_.in_subtask(id, spec_.vars, [&](const Scope& scope) {
    is_placeholder&& sources_.is_posted ? connect_placeholder(id, scope) : connect_command(id, scope);
  });
  if (is_placeholder) editor_.clear_values(id);
}

void Connector::connect_command(SubtaskId id, const Scope& scope) {
  const RuleSpec& rule = spec_.rules[task_.subtasks[id].rule];
  const Origin* origin = unordered_.origin_of(id);
  Gathered gathered;
  if (origin != nullptr && origin->is_open) gathered.own = origin->links;
  for (const Text& path : rule.inputs) at_line(path.line, [&] { gather_input(id, path, scope, gathered); });
  for (const Text& name : rule.after) {
    if (!scope.lacks_value_for(name.value)) at_line(name.line, [&] { gather_name(id, name, scope, gathered); });
  }
  if (origin != nullptr) follow_makers(*origin, gathered);
  link(id, std::move(gathered));
}

void Connector::connect_placeholder(SubtaskId id, const Scope& scope) {
  Links awaited = unordered_.origin_of(id)->links;
  std::erase_if(awaited.after, [this](SubtaskId placeholder) { return task_.subtasks[placeholder].is_retired; });
  editor_.count_links(awaited.size());
  editor_.link(id, awaited);

  const RuleId rule = task_.subtasks[id].rule;
  std::vector<Text> entries = spec_.rules[rule].inputs;
  for (const Axis& axis : spec_.rules[rule].axes) {
    if (sources_.feeds.of(axis) != nullptr) entries.push_back({std::get<Axis::Pattern>(axis.source).path, axis.line});
  }
  const SubtaskId retainer = editor_.add({.rule = rule, .kind = SubtaskKind::retainer});
  Gathered gathered{.own = {.after = {id}}};
  for (const Text& path : entries) at_line(path.line, [&] { gather_input(retainer, path, scope, gathered); });
  link(retainer, std::move(gathered));
}

void Connector::gather_input(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered) {
  const Expansion path = expand(entry.value, scope);
  const Few<FileId>& own_outputs = task_.subtasks[id].outputs;
  const auto junction = open_entries_.empty() ? std::nullopt : open_entries_.find(resolver_.key_of(path, id));
  if (junction && !holds_any(task_.subtasks[*junction].inputs, own_outputs)) return wait_on(*junction, id, gathered);

  SharedResolution resolution = resolver_.path(path, id, may_recur(entry, scope));
  if (resolution->links.size() == 0) {
    resolver_.excuse_nothing(path, id);
    if (path.wildcards.empty() && task_.subtasks[id].kind == SubtaskKind::command)
      editor_.link_empty_folder(id, normal_path(path.text));
  }
  const bool matches_own = holds_any(resolution->links.files, own_outputs);
  if (matches_own) {
    Resolution others = *resolution;
    std::erase_if(others.links.files, [&](FileId file) { return task_.files[file].maker == id; });
    if (others.links.size() == 0) {
      refuse("the input {} is this subtask's own output; write the output under a new name", quote(path.text));
    }
    resolution = std::make_shared<const Resolution>(std::move(others));
  }
  if (!resolution->is_open) return gather(id, entry, scope, resolution, gathered);
  const OpenEntries::Entry open{path, entry.line, matches_own ? "" : resolver_.key_of(path, id)};
  wait_on(open_entries_.add(open, task_.subtasks[id].rule, resolution->links), id, gathered);
}

void Connector::gather_name(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered) {
  const std::string name = expand(entry.value, scope).text;
  const std::string key = '/' + name;  // No path starts so.
  if (const auto junction = open_entries_.find(key)) return wait_on(*junction, id, gathered);
  const SharedResolution resolution = resolver_.name(name);
  if (!resolution->is_open) return gather(id, entry, scope, resolution, gathered);
  wait_on(open_entries_.add({name, entry.line, key}, task_.subtasks[id].rule, resolution->links), id, gathered);
}

void Connector::gather(SubtaskId id, const Text& entry, const Scope& scope, const SharedResolution& resolution,
                       Gathered& gathered) {
  const Links& links = resolution->links;
  gathered.opened.insert(gathered.opened.end(), resolution->opened.begin(), resolution->opened.end());
  const bool is_placeholder = task_.subtasks[id].kind == SubtaskKind::placeholder;
  const bool is_large = links.size() >= lone_links_min || (links.size() >= shared_links_min && may_recur(entry, scope));
  // A placeholder itself reads the directories that it waits for.
  if (is_large && !(is_placeholder && holds_any(links.files, unordered_.origin_of(id)->links.files)) &&
      junctions_.share(resolution, gathered))
    return;
  editor_.count_links(links.size());
  gathered.own.add(links);
  if (is_placeholder && !scope.lacks_value_for(entry.value)) unordered_.certain[id].add(links);
}

void Connector::wait_on(SubtaskId junction, SubtaskId id, Gathered& gathered) {
  editor_.count_links(1);
  gathered.own.after.push_back(junction);
  if (task_.subtasks[id].kind == SubtaskKind::command) open_entries_.add_reader(junction, id);
}

/// A subtask that reads nothing from a directory still owes its values to the maker.
void Connector::follow_makers(const Origin& origin, Gathered& gathered) {
  std::ranges::sort(gathered.opened);
  gathered.own.sort();
  for (const FileId directory : origin.links.files) {
    if (std::ranges::binary_search(gathered.opened, directory) ||
        std::ranges::binary_search(gathered.own.files, directory))
      continue;
    editor_.count_links(1);
    gathered.own.after.push_back(task_.files[directory].maker.value_or(SubtaskId()));
  }
}

void Connector::link(SubtaskId id, Gathered gathered) {
  const RuleId rule = task_.subtasks[id].rule;
  at_line(spec_.rules[rule].line, [&] { editor_.link(id, junctions_.settle(std::move(gathered), rule)); });
}

void Connector::choose_named_results(const std::vector<Text>& entries) {
  Links results;
  for (const Text& entry : entries) {
    at_line(entry.line, [&] {
      const Expansion path = expand(entry.value, {.vars = &spec_.vars});
      const SharedResolution resolution = resolver_.path(path, std::nullopt, false);
      if (resolution->links.size() == 0) resolver_.excuse_nothing(path, std::nullopt);
      const std::string key = resolver_.key_of(path, std::nullopt);
      if (resolution->is_open && !open_entries_.find(key))
        open_entries_.add({path, entry.line, key, true}, {}, {.after = resolution->links.after});
      // A file on disk may yet turn out to be an output's leftover.
      std::ranges::copy_if(resolution->links.files, std::back_inserter(results.files),
                           [&](FileId file) { return !resolution->is_open || task_.files[file].maker; });
      editor_.count_links(resolution->links.size());
    });
  }
  results.sort();
  junctions_.drop_enclosed(results.files);
  editor_.clear_results();
  for (const FileId file : results.files) editor_.set_result(file, true);
}

void Connector::choose_unread_results() {
  for (const FileId id : editor_.take_touched()) {
    const File& file = task_.files[id];
    if (file.maker && file.kind != FileKind::piece)
      editor_.set_result(id, !editor_.is_read(id) && !unordered_.looped_over.contains(id));
  }
}

}  // namespace artel::task_file
