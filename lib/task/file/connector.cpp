#include "lib/task/file/connector.hpp"

#include "lib/task/file/limits.hpp"
#include "lib/task/file/lists.hpp"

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
    const bool is_settled = is_before(task_.subtasks[subtask].round, unordered_.loops.settled);
    if (!task_.subtasks[subtask].is_retired && !is_settled) connect(subtask);
  }
  editor_.retire_unused_junctions();
  const std::vector<FileId> touched = editor_.take_touched();
  if (sources_.is_posted && unordered_.has_open_loop()) keep_for_later(touched);
  if (!spec_.results) {
    choose_unread_results(touched);
  } else if (std::exchange(are_results_due_, false) || closed.has_result || !task_.loops.empty()) {
    choose_named_results(*spec_.results);
    kept_.restore();
  }
  kept_.consider(touched);
  if (!sources_.is_posted) kept_.refuse_unmatched(sources_.feeds.conditional_outputs());
}

/// A round's file that only the next few read is wanted by those, which are expanded before it is made.
void Connector::keep_for_later(std::span<const FileId> files) {
  const Round settled = unordered_.loops.settled;
  const std::int64_t first = loop_of(settled) == unordered_.loops.last_rounds.size() ? number_of(settled) : 0;
  for (const FileId id : files) {
    const File& file = task_.files[id];
    if (!file.maker || task_.subtasks[*file.maker].is_retired) continue;
    const bool is_of_a_round = task_.subtasks[*file.maker].round != Round{};
    if (unordered_.round_patterns->may_be_read(file.path, is_of_a_round ? std::nullopt : std::optional(first)))
      editor_.keep(id);
  }
}

/// A round waits for the verdict on the latest that has a judge.
void Connector::gather_verdict(SubtaskId id, Gathered& gathered) {
  const Round round = task_.subtasks[id].round;
  const auto next = unordered_.stops.lower_bound(round);
  if (next == unordered_.stops.begin() || loop_of(std::prev(next)->first) != loop_of(round)) return;
  editor_.count_links(1);
  gathered.own.files.push_back(std::prev(next)->second.file);
}

/// As the first round finds no history, and a later one may find only files that were left out and are forgotten.
bool Connector::may_match_no_round(const Text& entry, const Expansion& path) const {
  const auto is_named = [&](const UntilLoop& loop) { return names_in(entry.value).contains(loop.variable); };
  if (!sources_.is_posted || task_.loops.empty() || std::ranges::any_of(task_.loops, is_named)) return false;
  return (!path.wildcards.empty() || path.text.ends_with('/')) && !sources_.feeds.round_outputs().near(path).empty();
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
  for (const Text& path : rule.inputs)
    for_each_item(task_.rule_of(id), path, scope, [&](const Scope& item) { gather_input(id, path, item, gathered); });
  for (const Text& name : rule.after) {
    if (scope.lacks_value_for(name.value)) continue;
    for_each_item(task_.rule_of(id), name, scope, [&](const Scope& item) { gather_name(id, name, item, gathered); });
  }
  if (origin != nullptr) follow_makers(*origin, gathered);
  if (task_.subtasks[id].round != Round{}) gather_verdict(id, gathered);
  editor_.set_required(id, std::move(gathered.required));
  editor_.set_absolute_inputs(id, std::exchange(absolute_inputs_, {}));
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
  const SubtaskId retainer =
      editor_.add({.rule = rule, .kind = SubtaskKind::retainer, .round = task_.subtasks[id].round});
  Gathered gathered{.own = {.after = {id}}};
  for (const Text& path : entries)
    for_each_item(task_.rules[rule], path, scope,
                  [&](const Scope& item) { gather_input(retainer, path, item, gathered); });
  link(retainer, std::move(gathered));
}

void Connector::gather_input(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered) {
  const Expansion path = expand(entry.value, scope);
  if (path.text.empty() && !entry.value.empty()) return;  // An empty cell.
  if (is_absolute(path)) return gather_absolute(id, path);
  const Few<FileId>& own_outputs = task_.subtasks[id].outputs;
  const auto junction = open_entries_.empty() ? std::nullopt : open_entries_.find(resolver_.key_of(path, id));
  if (junction && !holds_any(task_.subtasks[*junction].inputs, own_outputs)) return wait_on(*junction, id, gathered);

  SharedResolution resolution = resolver_.path(path, id, may_recur(entry, scope));
  if (resolution->links.size() == 0) {
    if (!may_match_no_round(entry, path)) resolver_.excuse_nothing(path, id);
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
  if (spec_.has_optional_outputs && task_.subtasks[id].kind == SubtaskKind::command &&
      resolution->links.files.size() == 1 && unordered_.outputs.covers(normal_path(path.text)))
    gathered.required.push_back(resolution->links.files.front());
  if (!resolution->is_open) return gather(id, entry, scope, resolution, gathered);
  const OpenEntries::Entry open{path, entry.line, matches_own ? "" : resolver_.key_of(path, id)};
  wait_on(open_entries_.add(open, task_.subtasks[id].rule, resolution->links), id, gathered);
}

void Connector::gather_absolute(SubtaskId id, const Expansion& path) {
  const Subtask& subtask = task_.subtasks[id];
  if (task_.rules[subtask.rule].needs.volunteers)
    refuse("volunteers cannot see {}; remove 'verify', or put a link to it beside the task file", quote(path.text));
  if (subtask.kind == SubtaskKind::command)
    return void(std::ranges::move(sources_.absolute.inputs_for(path), std::back_inserter(absolute_inputs_)));
  // The agents will expand its subtasks, and must then know what a glob matches here.
  const auto is_typed = [](const Expansion::Wildcard& wildcard) { return wildcard.variable.empty(); };
  if (!sources_.is_posted && std::ranges::any_of(path.wildcards, is_typed)) sources_.absolute.match(path);
}

void Connector::gather_name(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered) {
  const std::string name = expand(entry.value, scope).text;
  const std::string key = resolver_.key_of(name, id);
  if (const auto junction = open_entries_.find(key)) return wait_on(*junction, id, gathered);
  const SharedResolution resolution = resolver_.name(name, id);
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
  std::vector<std::string> variables;
  for (const UntilLoop& loop : task_.loops) variables.push_back(loop.variable);
  std::vector<std::string> last_rounds = unordered_.loops.last_rounds;
  last_rounds.resize(variables.size(), std::string(unknown_value));
  const Scope scope{&spec_.vars, variables, last_rounds};
  const bool is_early = sources_.is_posted && unordered_.has_open_loop();

  Links results;
  for (const Text& entry : entries) {
    if (is_early && scope.lacks_value_for(entry.value)) continue;
    at_line(entry.line, [&] {
      const Expansion path = expand(entry.value, scope);
      const SharedResolution resolution = resolver_.path(path, std::nullopt, false);
      if (resolution->links.size() == 0 && !is_early && !may_match_no_round(entry, path))
        resolver_.excuse_nothing(path, std::nullopt);
      const std::string key = resolver_.key_of(path, std::nullopt);
      if (resolution->is_open && !open_entries_.find(key))
        open_entries_.add({path, entry.line, key, true}, {}, {.after = resolution->links.after});
      // A file on disk may yet turn out to be an output's leftover.
      std::ranges::copy_if(resolution->links.files, std::back_inserter(results.files),
                           [&](FileId file) { return !(resolution->is_open || is_early) || task_.files[file].maker; });
      if (!is_early) editor_.count_links(resolution->links.size());
    });
  }
  results.sort();
  junctions_.drop_enclosed(results.files);
  editor_.clear_results();
  for (const FileId file : results.files) editor_.set_result(file, true);
}

void Connector::choose_unread_results(std::span<const FileId> files) {
  const RoundPatterns& patterns = *unordered_.round_patterns;
  for (const FileId id : files) {
    const File& file = task_.files[id];
    if (!file.maker || file.kind == FileKind::piece || task_.subtasks[*file.maker].is_retired) continue;
    const bool is_unread =
        !editor_.is_read(id) && !unordered_.looped_over.contains(id) && !patterns.is_like_an_input(file.path);
    editor_.set_result(id, is_unread || patterns.is_final_state(file.path, task_.subtasks[*file.maker].round));
  }
}

}  // namespace artel::task_file
