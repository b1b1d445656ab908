#include "lib/task/file/absolute_paths.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {

Expansion below_the_root(Expansion path) {
  const std::size_t slashes = std::min(path.text.find_first_not_of('/'), path.text.size());
  if (slashes == path.text.size()) refuse("{} is the whole machine; name a file or a folder in it", quote(path.text));
  if ((path.text + '/').find("/../") != std::string::npos)
    refuse("{} has '..' in it; write the path without that", quote(path.text));
  path.text.erase(0, slashes);
  for (Expansion::Wildcard& wildcard : path.wildcards) wildcard.position -= slashes;
  return path;
}

Finder::Matches AbsolutePaths::match(const Expansion& path) {
  const Expansion relative = below_the_root(path);
  Finder::Matches matches =
      find_globstar(relative) ? Finder::Matches{{}, finder_.paths_of(relative)} : finder_.match(relative);
  matched_.insert(matches.paths.begin(), matches.paths.end());
  return matches;
}

std::vector<std::string> AbsolutePaths::inputs_for(const Expansion& path) {
  std::vector<std::string> paths =
      path.wildcards.empty() ? std::vector{normal_path(below_the_root(path).text)} : match(path).paths;
  if (paths.empty()) {
    refuse("nothing on this machine matches {}; if only other machines have those files, name them with no wildcard",
           quote(path.text));
  }
  for (std::string& each : paths) {
    if (!is_safe_path(each)) refuse("the path {} is too long; shorten it", quote('/' + each));
    each = '/' + std::string(without_slash(each));
  }
  return paths;
}

}  // namespace artel::task_file
