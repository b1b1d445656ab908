#include "lib/task/file/pattern_index.hpp"

#include <algorithm>
#include <functional>

namespace artel::task_file {
namespace {

std::string prefix_of(const Glob& glob) {
  std::string prefix;
  for (const NamePattern& part : glob.parts) {
    prefix += part.tokens.front().literal();
    if (!part.is_literal()) break;
    prefix += '/';
  }
  return prefix;
}

/// Where both have a wildcard, it can take in whatever the other has between its ends.
bool might_agree(const NamePattern& a, const NamePattern& b) {
  if (a.is_literal()) return b.matches(a.tokens.front().text);
  if (b.is_literal()) return a.matches(b.tokens.front().text);
  const std::string_view a_start = a.tokens.front().literal();
  const std::string_view b_start = b.tokens.front().literal();
  const std::string_view a_end = a.tokens.back().literal();
  const std::string_view b_end = b.tokens.back().literal();
  return (a_start.starts_with(b_start) || b_start.starts_with(a_start)) &&
         (a_end.ends_with(b_end) || b_end.ends_with(a_end));
}

bool might_meet(const Glob& glob, const Glob& output) {
  const bool needs_directory = glob.parts.size() + (glob.wants_directory ? 1 : 0) > output.parts.size();
  if (needs_directory && !output.wants_directory) return false;
  const auto [mine, theirs] = std::ranges::mismatch(glob.parts, output.parts, might_agree);
  return mine == glob.parts.end() || theirs == output.parts.end();
}

}  // namespace

void PatternIndex::add(Expansion path, RuleId rule, SubtaskId placeholder) {
  std::erase_if(path.wildcards, [](const Expansion::Wildcard& wildcard) { return wildcard.variable.empty(); });
  Glob glob = Glob::parse(path, Brackets::literal);
  std::string prefix = prefix_of(glob);
  prefix_lengths_.insert(prefix.size());
  by_placeholder_.emplace(placeholder,
                          by_prefix_.emplace(std::move(prefix), Output{std::move(glob), rule, placeholder}));
}

void PatternIndex::remove(SubtaskId placeholder) {
  while (const auto output = by_placeholder_.extract(placeholder)) by_prefix_.erase(output.mapped());
}

std::vector<const PatternIndex::Output*> PatternIndex::near(const Expansion& path) const {
  std::vector<const Output*> found;
  if (empty()) return found;
  for (const Glob& glob : globs_for(path)) add_near(glob, found);
  // Nothing else may be made at the path of an output that is known in full.
  const auto is_exact = [&path](const Output* output) {
    return std::ranges::all_of(output->path.parts, &NamePattern::is_literal) &&
           prefix_of(output->path) == path.text + '/';
  };
  if (path.wildcards.empty() && std::ranges::any_of(found, is_exact)) std::erase_if(found, std::not_fn(is_exact));
  return found;
}

void PatternIndex::add_near(const Glob& glob, std::vector<const Output*>& found) const {
  const auto try_output = [&](const Output& output) {
    budget_.spend(1);
    if (might_meet(glob, output.path)) found.push_back(&output);
  };
  const std::string prefix = prefix_of(glob);
  for (const std::size_t length : prefix_lengths_) {
    if (length >= prefix.size()) break;
    const auto [first, last] = by_prefix_.equal_range(std::string_view(prefix).substr(0, length));
    for (auto at = first; at != last; ++at) try_output(at->second);
  }
  for (auto at = by_prefix_.lower_bound(prefix); at != by_prefix_.end() && at->first.starts_with(prefix); ++at) {
    try_output(at->second);
  }
}

}  // namespace artel::task_file
