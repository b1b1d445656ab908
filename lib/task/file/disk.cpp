#include "lib/task/file/disk.hpp"

#include <algorithm>

#include "lib/task/names.hpp"

namespace artel::task_file {

Disk::Disk(const std::vector<std::string>& remembered) {
  const auto add = [&](const std::string& spelling) {
    const std::string_view path = without_slash(spelling);
    const bool is_new = seen_.emplace(path, spelling).second;
    if (is_new) remembered_children_[std::string(parent_of(path))].push_back(spelling);
    return is_new;
  };
  std::ranges::for_each(remembered, add);
  for (const std::string& spelling : remembered) {
    for (auto above = parent_of(without_slash(spelling)); !above.empty(); above = parent_of(above)) {
      const std::string folder = std::string(above) + '/';
      if (!add(folder)) break;
      take_apart(folder);
    }
  }
  for (auto& folder : remembered_children_) std::ranges::sort(folder.second);
}

const std::optional<std::string>& Disk::find(std::string_view path) {
  path = without_slash(path);
  if (const auto known = seen_.find(path); known != seen_.end()) return known->second;
  return seen_.emplace(path, folder_ == nullptr ? std::nullopt : folder_->find(path)).first->second;
}

std::vector<std::string> Disk::list(std::string_view folder) const {
  if (folder_ == nullptr) {
    const auto children = remembered_children_.find(folder);
    return children == remembered_children_.end() ? std::vector<std::string>() : children->second;
  }
  std::vector<std::string> spellings = folder_->list(folder);
  std::erase_if(spellings, [this](const std::string& spelling) {
    const Visibility visibility = visibility_ ? visibility_(spelling) : Visibility::shown;
    if (visibility == Visibility::partly_hidden) apart_.insert(spelling);
    return visibility == Visibility::hidden;
  });
  std::ranges::sort(spellings);
  return spellings;
}

std::vector<std::string> Disk::found() const {
  std::vector<std::string> spellings;
  for (const auto& [path, spelling] : seen_) {
    if (spelling && !is_taken_apart(*spelling)) spellings.push_back(*spelling);
  }
  std::ranges::sort(spellings);
  return spellings;
}

}  // namespace artel::task_file
