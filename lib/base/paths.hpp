#pragma once

#include <ranges>
#include <string>
#include <string_view>

namespace artel {

/// Whether `path` is `folder` or lies below it, by their text alone. Both are absolute and normal.
inline bool is_within(std::string_view path, std::string_view folder) {
  if (path.empty()) return false;
  if (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

/// The part of a set or map, sorted by path, that lies below `folder`, which has no '/' at its end.
template <class Sorted>
auto entries_under(Sorted& paths, const std::string& folder) {
  static_assert('/' + 1 == '0');
  return std::ranges::subrange(paths.lower_bound(folder + '/'), paths.lower_bound(folder + '0'));
}

}  // namespace artel
