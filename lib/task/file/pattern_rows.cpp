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
    for (const std::string& match : matches.paths) add_match(matches.glob, match, origin);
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

std::vector<Row> Unroller::match(const Axis::Pattern& pattern, const Axis& axis, const Scope& scope) {
  Search search{.path = expand(pattern.path, scope, Unset::bind),
                .variables = scope.loop.subspan(scope.values.size(), axis.variables),
                .feed = sources_.feeds.of(axis),
                .is_blind = scope.lacks_value_for(pattern.path)};
  const std::size_t matched_before = unordered_.matched.size();
  if (search.feed != nullptr) find_feeders(search);
  match_on_disk(search);
  const bool is_fed = !search.directories.empty() || !search.unmade.empty();
  if (!is_fed && unordered_.matched.size() == matched_before && !unmatched_) unmatched_ = {search.path, axis.line};

  std::vector<Row> rows;
  if (search.is_blind || (is_fed && !search.feed->tells_directories_apart)) {
    match_together(search);
  } else if (is_fed) {
    match_each(search);
  }
  rows.reserve(search.rows.size());
  while (!search.rows.empty()) {
    auto row = search.rows.extract(search.rows.begin());
    rows.push_back({std::move(row.key()), std::move(row.mapped())});
  }
  return rows;
}

void Unroller::find_feeders(Search& search) {
  const Task& task = unordered_.task;
  if (!declared_) declared_.emplace(unordered_.outputs, no_disk_);
  const auto [glob, paths] = declared_->match(search.path);
  for (const std::string& path : paths) {
    const auto file = unordered_.outputs.nearest(path).file;
    if (!file || task.files[*file].kind != FileKind::listed || !glob.reaches_into(path)) continue;
    if (!search.feed->makers.contains(task.subtasks[task.files[*file].maker.value_or(SubtaskId())].rule)) continue;
    search.directories.push_back(*file);
    unordered_.looped_over.insert(*file);
  }
  for (const PatternIndex::Output* output : unordered_.unmade.near(search.path)) {
    if (output->path.parts.size() < glob.parts.size() && search.feed->makers.contains(output->rule)) {
      search.unmade.push_back(output);
    }
  }
}

void Unroller::match_on_disk(Search& search) {
  const auto is_leftover = [&](const std::string& path) {
    if (made_.covers(path)) return true;
    if (search.feed == nullptr) return false;
    const auto file = unordered_.outputs.nearest(path).file;
    if (file && unordered_.task.files[*file].kind == FileKind::listed) return true;
    return std::ranges::any_of(unordered_.unmade.near({path}), [&](const PatternIndex::Output* output) {
      return output->path.wants_directory && search.feed->makers.contains(output->rule);
    });
  };
  auto [glob, paths] = on_disk_.match(search.path);
  for (std::string& path : paths) {
    if (is_leftover(path)) continue;
    if (!search.is_blind) search.add_match(glob, path, nullptr);
    unordered_.matched.push_back(std::move(path));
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
    search.rows = {{search.values_in({}), origin}};
    return;
  }
  for (const FileId directory : search.directories) search.add_pieces(unordered_.listings.at(directory), origin);
}

void Unroller::match_each(Search& search) {
  std::map<std::vector<std::string>, Links> open;
  for (const FileId directory : search.directories) {
    if (const auto known = unordered_.listings.find(directory); known != unordered_.listings.end()) {
      search.add_pieces(known->second, std::make_shared<Origin>(Origin{{.files = {directory}}, false}));
    } else {
      const Glob path = Glob::parse({unordered_.task.files[directory].path}, Brackets::literal);
      open[search.values_from(path)].files.push_back(directory);
    }
  }
  for (const PatternIndex::Output* output : search.unmade) {
    open[search.values_from(output->path)].after.push_back(output->placeholder);
  }
  for (auto& [values, links] : open) {
    links.sort();
    search.rows.emplace(values, std::make_shared<Origin>(Origin{std::move(links)}));
  }
}

}  // namespace artel::task_file
