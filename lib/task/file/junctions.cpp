#include "lib/task/file/junctions.hpp"

namespace artel::task_file {

bool Junctions::share(const SharedResolution& resolution, Gathered& gathered) {
  if (std::ranges::count(gathered.shared, resolution) > 0) return true;
  if (std::ranges::any_of(gathered.shared, [&](const SharedResolution& other) { return overlap(resolution, other); }))
    return false;
  gathered.shared.push_back(resolution);
  return true;
}

Links Junctions::settle(Gathered gathered, RuleId rule) {
  Links& own = gathered.own;
  std::erase_if(gathered.shared, [&](const SharedResolution& resolution) {
    if (!takes_in(own.files, resolution)) return false;
    editor_.count_links(resolution->links.size());
    own.add(resolution->links);
    return true;
  });
  own.sort();
  drop_enclosed(own.files);
  for (const SharedResolution& resolution : gathered.shared) {
    const Links& links = resolution->links;
    std::erase_if(own.files, [&](FileId file) { return brings(links.files, file); });
    std::erase_if(own.after, [&](SubtaskId parent) { return std::ranges::binary_search(links.after, parent); });
  }
  for (const SharedResolution& resolution : gathered.shared) own.after.push_back(junction_for(resolution, rule));
  editor_.count_links(gathered.shared.size());
  std::ranges::sort(own.after);
  return std::move(own);
}

/// A directory brings all that is in it, and the two would collide in the folder that they are put in.
bool Junctions::brings(const std::vector<FileId>& sorted, FileId file) const {
  return std::ranges::binary_search(sorted, file) || holds_any(sorted, resolver_.holders_of(file));
}

void Junctions::drop_enclosed(std::vector<FileId>& sorted) const {
  if (sorted.size() < 2) return;
  std::vector<FileId> directories;
  std::ranges::copy_if(sorted, std::back_inserter(directories),
                       [&](FileId file) { return task_.files[file].is_directory(); });
  if (directories.empty()) return;
  std::erase_if(sorted, [&](FileId file) { return holds_any(directories, resolver_.holders_of(file)); });
}

/// Whether one of these files is a directory that holds some of the resolution.
bool Junctions::takes_in(const std::vector<FileId>& files, const SharedResolution& resolution) {
  const auto [known, is_new] = sorted_paths_.try_emplace(resolution);
  std::vector<FileId>& by_path = known->second;
  const auto path_of = [&](FileId file) -> const std::string& { return task_.files[file].path; };
  if (is_new) {
    std::ranges::copy_if(resolution->links.files, std::back_inserter(by_path), [&](FileId file) {
      return !task_.files[file].maker || task_.files[file].kind == FileKind::piece;
    });
    std::ranges::sort(by_path, {}, path_of);
  }
  return std::ranges::any_of(files, [&](FileId file) {
    if (!task_.files[file].is_directory()) return false;
    const auto next = std::ranges::upper_bound(by_path, path_of(file), {}, path_of);
    return next != by_path.end() && path_of(*next).starts_with(path_of(file));
  });
}

bool Junctions::overlap(const SharedResolution& a, const SharedResolution& b) {
  const auto [known, is_new] = overlaps_.try_emplace({a, b});
  if (!is_new) return known->second;
  const bool a_is_smaller = a->links.size() < b->links.size();
  const Links& small = (a_is_smaller ? a : b)->links;
  const SharedResolution& large = a_is_smaller ? b : a;
  known->second = holds_any(large->links.after, small.after) || takes_in(small.files, large) ||
                  std::ranges::any_of(small.files, [&](FileId file) { return brings(large->links.files, file); });
  return known->second;
}

SubtaskId Junctions::junction_for(const SharedResolution& resolution, RuleId rule) {
  const auto [known, is_new] = junctions_.try_emplace(resolution);
  if (is_new || task_.subtasks[known->second].is_retired) {
    editor_.count_links(resolution->links.size());
    known->second = editor_.add({.rule = rule, .kind = SubtaskKind::junction});
    editor_.link(known->second, resolution->links);
  }
  return known->second;
}

}  // namespace artel::task_file
