#include "lib/task/file/finder.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/plain_text.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

/// A listed path is kept in memory, so it weighs more than one that is only tried.
constexpr std::size_t steps_per_listed_path = 8;

bool is_hidden(std::string_view path) {
  path = without_slash(path);
  return path.substr(path.rfind('/') + 1).starts_with('.');
}

}  // namespace

Finder::Matches Finder::match(const Expansion& expansion) {
  const auto read_with = [&](Brackets brackets) {
    Matches matches{Glob::parse(expansion, brackets)};
    matches.paths = search(matches.glob);
    return matches;
  };
  const auto has_bracket = [](const std::string& path) { return path.find('[') != std::string::npos; };
  Matches literal = read_with(Brackets::literal);
  if (!has_bracket(expansion.text) || std::ranges::any_of(literal.paths, has_bracket)) return literal;
  return read_with(Brackets::sets);
}

std::vector<std::string> Finder::paths_of(const Expansion& expansion) {
  const auto is_second_of_a_pair = [&](const Expansion::Wildcard& star) {
    return &star != expansion.wildcards.data() && star.variable.empty() && (&star)[-1].variable.empty() &&
           (&star)[-1].position + 1 == star.position && expansion.text.compare(star.position - 1, 2, "**") == 0;
  };
  if (std::ranges::count_if(expansion.wildcards, is_second_of_a_pair) > (find_globstar(expansion) ? 1 : 0))
    refuse("in {}, '**' must be a whole name, and come only once; write it like data/**/*.csv", quote(expansion.text));
  if (!find_globstar(expansion)) return match(expansion).paths;
  if (without_slash(expansion.text).ends_with("**")) return match(with_levels(expansion, 0)).paths;
  std::vector<std::string> paths;
  for (std::size_t levels = 0; levels <= globstar_levels_max; ++levels) {
    std::ranges::move(match(with_levels(expansion, levels)).paths, std::back_inserter(paths));
    const std::vector<std::string> deeper = match(folders_below(expansion, levels + 1)).paths;
    // A directory that is made is taken whole, at the first level that could reach into it.
    if (std::ranges::all_of(deeper, [this](const std::string& folder) { return outputs_.covers(folder); })) {
      std::ranges::copy(deeper, std::back_inserter(paths));
      return paths;
    }
  }
  refuse("{} goes over {} folders deep; start it further down", quote(expansion.text), globstar_levels_max);
}

std::vector<Finder::Source> Finder::sources_of(const Expansion& expansion) {
  std::vector<Source> sources;
  if (!expansion.wildcards.empty()) {
    for (const std::string& path : paths_of(expansion)) add_sources(path, sources);
    return sources;
  }
  const std::string path = normal_path(expansion.text);
  const auto spelling = spelling_of(path);
  if (!spelling) return sources;
  if (path.ends_with('/') && !spelling->ends_with('/')) refuse("{} is a file; drop the closing '/'", quote(*spelling));
  add_sources(*spelling, sources);
  return sources;
}

std::string Finder::suggest(std::string_view path, std::string_view advice) const {
  const std::string normal = normal_path(path);
  const std::string_view folder = parent_of(without_slash(normal));
  if (const Outputs::Place& above = outputs_.nearest(folder); !above.is_directory) {
    return fmt::format("if the output {} is a directory, end it with '/'", quote(above.path));
  }
  for (std::string_view part = without_slash(normal); !part.empty(); part = parent_of(part)) {
    for (const std::string& sibling : children_of(parent_of(part), disk_.can_list(parent_of(part)))) {
      if (!differ_in_composition(part, without_slash(sibling))) continue;
      return fmt::format(
          "{} looks the same, but its accents are encoded in another Unicode form; rename it, as with `convmv --nfc`",
          quote(sibling));
    }
  }
  Suggestion suggestion(normal);
  for (const std::string& sibling : children_of(folder, disk_.can_list(folder))) {
    // A neighbour in a numbered series is close in spelling, but seldom what was meant.
    const auto [mine, theirs] = std::ranges::mismatch(normal, sibling);
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const bool differs_in_number =
        (mine != normal.end() && is_digit(*mine)) || (theirs != sibling.end() && is_digit(*theirs));
    if (!differs_in_number) suggestion.consider(sibling);
  }
  return suggestion.or_else(advice);
}

std::vector<std::string> Finder::search(const Glob& glob) {
  std::string base;
  std::size_t depth = 0;
  for (; depth < glob.parts.size() && glob.parts[depth].is_literal(); ++depth) {
    base += (depth == 0 ? "" : "/") + glob.parts[depth].tokens.front().text;
  }
  std::vector<std::string> found;
  if (depth == glob.parts.size() || outputs_.covers(base)) {
    const auto spelling = spelling_of(base);
    const bool is_whole = depth == glob.parts.size() && !glob.wants_directory;
    if (spelling && (is_whole || spelling->ends_with('/'))) found.push_back(*spelling);
    return found;
  }

  std::string key = base + '\0';
  for (const Layer* above = nullptr; depth < glob.parts.size();) {
    const bool sees_hidden = glob.parts[depth++].sees_hidden();
    key += sees_hidden ? '.' : '*';
    auto known = layers_.find(key);
    if (known == layers_.end()) known = layers_.emplace(key, list_layer(base, above, sees_hidden)).first;
    Layer& layer = known->second;
    GlobIndex& index = depth == glob.parts.size() ? layer.all : layer.made_directories;
    for (const std::string_view path : index.search(glob, depth, budget_)) {
      if (!glob.wants_directory || path.ends_with('/')) found.emplace_back(path);
    }
    above = &layer;
  }
  return found;
}

Finder::Layer Finder::list_layer(const std::string& base, const Layer* above, bool sees_hidden) {
  Layer layer;
  const auto add_children = [&](std::string_view folder, bool with_disk) {
    for (std::string& path : children_of(folder, with_disk)) {
      budget_.spend(steps_per_listed_path);
      if (is_hidden(path) != sees_hidden) continue;
      if (path.ends_with('/') && outputs_.covers(path)) layer.made_directories.add(path);
      layer.all.add(std::move(path));
    }
  };
  if (above == nullptr) {
    add_children(base, true);
    return layer;
  }
  for (const std::string& path : above->all.paths()) {
    if (!path.ends_with('/') || outputs_.covers(path)) continue;
    disk_.refuse_cycle(without_slash(path));
    // As in the shell, a wildcard passes over a folder that it may not enter.
    add_children(without_slash(path), disk_.can_list(path));
  }
  return layer;
}

std::vector<std::string> Finder::children_of(std::string_view folder, bool with_disk) const {
  std::vector<std::string> children = with_disk ? disk_.list(folder) : std::vector<std::string>();
  if (const Outputs::Place& place = outputs_.nearest(folder); place.path == folder) {
    std::erase_if(children, [&](const std::string& child) { return &outputs_.nearest(child) != &place; });
    for (const Outputs::Place* child : place.children) children.push_back(child->spelling());
  }
  return children;
}

std::optional<std::string> Finder::spelling_of(std::string_view path) {
  const Outputs::Place& place = outputs_.nearest(path);
  if (place.path == without_slash(path) || (place.file && place.is_directory)) return place.spelling();
  return place.file ? std::nullopt : disk_.find(path);
}

bool Finder::is_written_into(const std::string& spelling) {
  if (!spelling.ends_with('/')) return false;
  const auto is_inside = [&](const PatternIndex::Output* output) {
    return output->path.parts.size() > depth_of(spelling);
  };
  if (unmade_ != nullptr && !unmade_->empty() && std::ranges::any_of(unmade_->near({spelling}), is_inside)) {
    disk_.take_apart(spelling);
  }
  return disk_.is_taken_apart(spelling);
}

void Finder::add_sources(std::string_view path, std::vector<Source>& sources) {
  const Outputs::Place& place = outputs_.nearest(path);
  if (place.file) return sources.push_back({.made = place.file});
  const std::string_view folder = without_slash(path);
  if (place.path != folder) {
    const auto& spelling = disk_.find(path);
    if (!spelling) return;
    if (!is_written_into(*spelling)) return sources.push_back({.shipped = *spelling});
  }
  // A folder that subtasks write into cannot be shipped whole, so it stands for the things in it.
  auto known = folders_.find(folder);
  if (known == folders_.end()) {
    std::vector<Source> inside;
    for (const std::string& child : children_of(folder, true)) add_sources(child, inside);
    known = folders_.emplace(folder, std::move(inside)).first;
  }
  sources.insert(sources.end(), known->second.begin(), known->second.end());
}

}  // namespace artel::task_file
