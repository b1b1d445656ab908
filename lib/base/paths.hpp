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

/// What `relative` names from the folder of `file`, by their text alone, with `..` only at its start.
inline std::string path_beside(std::string_view file, std::string_view relative) {
  std::string path(relative.starts_with('/') ? "/" : file.substr(0, file.rfind('/') + 1));
  for (const auto range : std::views::split(relative, '/')) {
    const std::string_view part(range.begin(), range.end());
    if (part.empty() || part == ".") continue;
    const std::size_t last = path.size() < 2 ? 0 : path.rfind('/', path.size() - 2) + 1;
    const std::string_view above = std::string_view(path).substr(last);
    if (part == ".." && !above.empty() && above != "../" && above != "./" && above != "/")
      path.erase(last);
    else
      path.append(part).push_back('/');
  }
  if (path.size() > 1) path.pop_back();
  return path;
}

/// The part of a set or map, sorted by path, that lies below `folder`, which has no '/' at its end.
template <class Sorted>
auto entries_under(Sorted& paths, const std::string& folder) {
  static_assert('/' + 1 == '0');
  return std::ranges::subrange(paths.lower_bound(folder + '/'), paths.lower_bound(folder + '0'));
}

}  // namespace artel
