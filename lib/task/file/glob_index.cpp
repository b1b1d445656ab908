#include "lib/task/file/glob_index.hpp"

#include <algorithm>

#include "lib/base/random.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel::task_file {
namespace {

/// Hashing the paths costs about as much as trying them all this many times.
constexpr std::size_t scans_before_hashing = 3;
/// Fewer paths than this are quicker to try than to look up.
constexpr std::size_t hashed_paths_min = 16;
/// The prefix of a part with no wildcard.
constexpr std::size_t whole_name = std::string_view::npos;

std::uint64_t mix(std::uint64_t hash, std::string_view text) {
  return scramble(hash + std::hash<std::string_view>()(text));
}

}  // namespace

void GlobBudget::spend(std::size_t steps) {
  spent_ += steps;
  if (spent_ > glob_steps_max) {
    refuse("the task's globs try over {} paths; spell out more of each name, or sort the files into folders",
           glob_steps_max);
  }
}

std::vector<std::string_view> GlobIndex::search(const Glob& glob, std::size_t depth, GlobBudget& budget) {
  std::vector<std::string_view> found;
  const auto try_path = [&](const std::string& path) {
    budget.spend(1);
    if (glob.starts_like(path)) found.emplace_back(path);
  };
  if (paths_.size() >= hashed_paths_min) {
    const auto [shape, hash] = outline(std::span(glob.parts).first(depth));
    Postings& postings = by_shape_[shape];
    if (postings.searches == scans_before_hashing) postings.sorted = hash_paths(shape, budget);
    if (postings.searches++ >= scans_before_hashing) {
      for (const Posting& posting : std::ranges::equal_range(postings.sorted, hash, {}, &Posting::hash)) {
        try_path(paths_[posting.path]);
      }
      return found;
    }
  }
  std::ranges::for_each(paths_, try_path);
  return found;
}

std::pair<GlobIndex::Shape, std::uint32_t> GlobIndex::outline(std::span<const NamePattern> parts) {
  Shape shape;
  std::uint64_t hash = 0;
  std::string_view middle;
  for (const NamePattern& part : parts) {
    for (std::size_t i = 1; i + 1 < part.tokens.size(); ++i) {
      if (part.tokens[i].literal().size() <= middle.size()) continue;
      middle = part.tokens[i].literal();
      shape.middle_part = shape.ends.size();
    }
    const std::string_view prefix = part.tokens.front().literal();
    const std::string_view suffix = part.is_literal() ? "" : part.tokens.back().literal();
    shape.ends.push_back({part.is_literal() ? whole_name : prefix.size(), suffix.size()});
    hash = mix(mix(hash, prefix), suffix);
  }
  shape.middle = middle.size();
  return {shape, static_cast<std::uint32_t>(mix(hash, middle))};
}

std::vector<GlobIndex::Posting> GlobIndex::hash_paths(const Shape& shape, GlobBudget& budget) const {
  std::vector<Posting> postings;
  for (std::uint32_t path = 0; path < paths_.size(); ++path) {
    std::uint64_t hash = 0;
    std::string_view haystack;
    std::string_view rest = paths_[path];
    for (std::size_t part = 0; part < shape.ends.size(); ++part) {
      const std::string_view name = take_part(rest);
      const auto [prefix, suffix] = shape.ends[part];
      hash = mix(mix(hash, name.substr(0, prefix)), name.substr(name.size() - std::min(suffix, name.size())));
      if (part == shape.middle_part && shape.middle > 0) haystack = name;
    }
    // The middle text may sit anywhere in its name, so the path is filed once for each place.
    budget.spend(1 + haystack.size());
    for (std::size_t at = 0; at + shape.middle <= haystack.size(); ++at) {
      postings.push_back({static_cast<std::uint32_t>(mix(hash, haystack.substr(at, shape.middle))), path});
    }
  }
  sort_unique(postings);
  return postings;
}

}  // namespace artel::task_file
