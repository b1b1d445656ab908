#include "lib/task/load/folder_with_outputs.hpp"

#include "lib/task/names.hpp"

namespace artel::task_file {

FolderWithOutputs::FolderWithOutputs(const Folder& folder, const std::vector<std::string>& made) : folder_(folder) {
  for (std::string spelling : made) {
    made_.emplace(without_slash(spelling), spelling);
    for (bool is_new = true; is_new && spelling != "/";) {
      const std::string above(parent_of(without_slash(spelling)));
      is_new = children_[above].insert(spelling).second;
      spelling = above + '/';
    }
  }
}

Disk FolderWithOutputs::disk(PathFilter visibility) const {
  Disk disk(*this, std::move(visibility));
  for (const auto& [folder, children] : children_) disk.take_apart(folder + '/');
  return disk;
}

std::optional<std::string> FolderWithOutputs::find(std::string_view path) const {
  // A directory that is made is taken whole.
  for (std::string_view above = path; !above.empty() && !made_.empty(); above = parent_of(above)) {
    const auto found = made_.find(above);
    if (found != made_.end() && (above == path || found->second.ends_with('/'))) return found->second;
  }
  return children_.contains(path) ? std::string(path) + '/' : folder_.find(path);
}

bool FolderWithOutputs::is_on_disk(std::string_view folder) const {
  if (made_.empty() || folder.empty()) return true;
  return !made_.contains(folder) && (!children_.contains(folder) || folder_.find(folder));
}

std::vector<std::string> FolderWithOutputs::list(std::string_view folder) const {
  std::vector<std::string> spellings = is_on_disk(folder) ? folder_.list(folder) : std::vector<std::string>();
  const auto children = children_.find(folder);
  if (children == children_.end()) return spellings;
  std::erase_if(spellings, [this](const std::string& spelling) {
    return made_.contains(without_slash(spelling)) || children_.contains(without_slash(spelling));
  });
  spellings.insert(spellings.end(), children->second.begin(), children->second.end());
  return spellings;
}

bool FolderWithOutputs::can_list(std::string_view folder) const {
  return children_.contains(without_slash(folder)) || folder_.can_list(folder);
}

void FolderWithOutputs::refuse_cycle(std::string_view folder) const {
  if (is_on_disk(folder)) folder_.refuse_cycle(folder);
}

}  // namespace artel::task_file
