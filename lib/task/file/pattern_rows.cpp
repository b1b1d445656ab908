#include <algorithm>

#include "lib/task/file/unroller.hpp"

namespace artel::task_file {

/// One pattern, with the variables before it filled in.
struct Unroller::Search {
  Expansion path;
  std::span<const std::string> variables;  // Those that it sets.
  const Feeds::Feed* feed = nullptr;
  bool is_blind = false;  // It uses a value that is unknown.

  std::vector<FileId> directories;
  std::vector<const PatternIndex::Output*> unmade;  // Directories too.
  // With a `*` in the pattern, several files may give the same values.
  std::map<std::vector<std::string>, std::shared_ptr<const Origin>> rows;
  std::vector<Row> open_rows;

  Rows take_rows() {
    Rows all{.directories = std::move(directories)};
    all.rows.reserve(rows.size() + open_rows.size());
    while (!rows.empty()) {
      auto row = rows.extract(rows.begin());
      all.rows.push_back({std::move(row.key()), std::move(row.mapped())});
    }
    std::ranges::move(open_rows, std::back_inserter(all.rows));
    return all;
  }

  std::vector<std::string> values_in(const std::vector<Variable>& bound) const {
    std::vector<std::string> values;
    for (const std::string& name : variables) {
      const auto found = std::ranges::find(bound, name, &Variable::name);
      values.emplace_back(found == bound.end() ? unknown_value : found->value);
    }
    return values;
  }

  void add_match(const Glob& glob, std::string_view match, const std::shared_ptr<const Origin>& origin) {
    std::vector<Variable> bound;
    if (!glob.starts_like(match, &bound)) return;
    if (bound.size() != variables.size()) refuse("a variable cannot be set from inside [...]; move it out");
    rows.emplace(values_in(bound), origin);
  }

  void add_pieces(DirectoryPieces& listing, const std::shared_ptr<const Origin>& origin) {
    const Finder::Matches matches = listing.finder.match(path);
    for (const std::string& match : matches.paths) {
      if (!matches.glob.reaches_into(match)) add_match(matches.glob, match, origin);  // Such a folder is empty.
    }
  }

  /// The values that a directory's own path settles, as far as that is known.
  std::vector<std::string> values_from(const Glob& directory) const {
    std::vector<Variable> bound;
    const Glob glob = Glob::parse(path, Brackets::literal);
    for (std::size_t i = 0; i < directory.parts.size(); ++i) {
      if (directory.parts[i].is_literal()) glob.parts[i].matches(directory.parts[i].tokens.front().text, &bound);
    }
    return values_in(bound);
  }
};

Unroller::Search Unroller::begin_search(const Axis& axis, const Scope& scope) const {
  const std::string& pattern = std::get<Axis::Pattern>(axis.source).path;
  return {.path = expand(pattern, scope, Unset::bind),
          .variables = scope.loop.subspan(scope.values.size(), axis.variables),
          .feed = sources_.feeds.of(axis),
          .is_blind = scope.lacks_value_for(pattern)};
}

Unroller::Rows Unroller::match(const Axis& axis, const Scope& scope) {
  Search search = begin_search(axis, scope);
  if (is_absolute(search.path)) return match_absolute(std::move(search), axis);
  const std::size_t matched_before = unordered_.matched.size();
  if (!declared_) declared_.emplace(unordered_.outputs, no_disk_);
  if (search.feed != nullptr) find_feeders(search, *declared_, unordered_.unmade);
  match_on_disk(search);
  const bool is_fed = !search.directories.empty() || !search.unmade.empty();
  if (!is_fed && unordered_.matched.size() == matched_before && !unordered_.unmatched)
    unordered_.unmatched = {search.path, axis.line};

  if (search.is_blind || (is_fed && !search.feed->tells_directories_apart)) {
    match_together(search);
  } else if (is_fed) {
    match_each(search);
  }
  return search.take_rows();
}

Unroller::Rows Unroller::match_absolute(Search search, const Axis& axis) {
  const auto [glob, paths] = sources_.absolute.match(search.path);
  if (paths.empty() && !unordered_.unmatched) unordered_.unmatched = {search.path, axis.line};
  if (search.is_blind) match_together(search);
  for (const std::string& path : paths) {
    if (!search.is_blind) search.add_match(glob, path, nullptr);
  }
  return search.take_rows();
}

Unroller::Rows Unroller::match_source(const Axis& axis, const Scope& scope, const Awaited& awaited,
                                      const Batch* source) {
  Search search = begin_search(axis, scope);
  search.directories = awaited.links.files;
  if (search.directories.empty()) {
    Finder declared(source->outputs, no_disk_);
    find_feeders(search, declared, source->unmade);
  }
  match_each(search);
  return search.take_rows();
}

void Unroller::find_feeders(Search& search, Finder& declared, const PatternIndex& unmade) const {
  const Task& task = unordered_.task;
  const auto [glob, paths] = declared.match(search.path);
  for (const std::string& path : paths) {
    const auto file = unordered_.outputs.nearest(path).file;
    if (!file || task.files[*file].kind != FileKind::listed || !glob.reaches_into(path)) continue;
    if (search.feed->makers.contains(task.subtasks[task.files[*file].maker.value_or(SubtaskId())].rule))
      search.directories.push_back(*file);
  }
  for (const PatternIndex::Output* output : unmade.near(search.path)) {
    if (output->path.parts.size() < glob.parts.size() && search.feed->makers.contains(output->rule)) {
      search.unmade.push_back(output);
    }
  }
}

void Unroller::match_on_disk(Search& search) {
  const auto is_leftover = [&](const std::string& path) {
    if (unordered_.leftovers.covers(path)) return true;
    if (search.feed == nullptr) return false;
    const auto file = unordered_.outputs.nearest(path).file;
    if (file && unordered_.task.files[*file].kind == FileKind::listed) return true;
    return std::ranges::any_of(unordered_.unmade.near({path}), [&](const PatternIndex::Output* output) {
      return output->path.wants_directory && search.feed->makers.contains(output->rule);
    });
  };
  auto [glob, paths] = on_disk_.match(search.path);
  for (std::string& path : paths) {
    // A posted task remembers no leftovers.
    if (!sources_.is_posted && is_leftover(path)) continue;
    if (!search.is_blind) search.add_match(glob, path, nullptr);
    if (!sources_.is_posted) unordered_.matched.push_back(std::move(path));
  }
}

void Unroller::match_together(Search& search) {
  const auto origin = std::make_shared<Origin>(Origin{.links = {.files = search.directories}});
  for (const PatternIndex::Output* output : search.unmade) origin->links.after.push_back(output->placeholder);
  origin->links.sort();
  origin->is_open =
      search.is_blind || !search.unmade.empty() ||
      !std::ranges::all_of(search.directories, [&](FileId id) { return unordered_.listings.contains(id); });
  if (origin->is_open) {
    search.rows.clear();
    return search.open_rows.push_back(
        {search.values_in({}), origin, std::make_shared<Awaited>(Awaited{origin->links})});
  }
  for (const FileId directory : search.directories) search.add_pieces(unordered_.listings.at(directory), origin);
}

void Unroller::match_each(Search& search) {
  for (const FileId directory : search.directories) {
    const auto known = unordered_.listings.find(directory);
    const auto origin = std::make_shared<Origin>(Origin{{.files = {directory}}, known == unordered_.listings.end()});
    if (!origin->is_open) {
      search.add_pieces(known->second, origin);
      continue;
    }
    const Glob path = Glob::parse({unordered_.task.files[directory].path}, Brackets::literal);
    search.open_rows.push_back(
        {search.values_from(path), origin, std::make_shared<Awaited>(Awaited{origin->links, true})});
  }

  std::map<LoopId, std::map<std::vector<std::string>, Links>> by_loop;
  for (const PatternIndex::Output* output : search.unmade)
    by_loop[open_loops_.loop_of(output->placeholder)][search.values_from(output->path)].after.push_back(
        output->placeholder);
  for (auto& [loop, by_values] : by_loop) {
    const auto awaited = std::make_shared<Awaited>(Awaited{.stands_alone = true});
    for (auto& [values, links] : by_values) {
      links.sort();
      awaited->links.add(links);
      search.open_rows.push_back({values, std::make_shared<Origin>(Origin{std::move(links)}), awaited});
    }
  }
}

}  // namespace artel::task_file
