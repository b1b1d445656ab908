#pragma once

#include <set>

#include "lib/task/file/disk.hpp"

namespace artel::task_file {

/// A folder as it would be with the outputs that an open task has so far, which hide their namesakes.
class FolderWithOutputs final : public Folder {
 public:
  /// A directory among `made` ends with '/'.
  FolderWithOutputs(const Folder& folder, const std::vector<std::string>& made);

  /// The folders that hold outputs cannot be shipped whole.
  Disk disk(PathFilter visibility) const;

  std::optional<std::string> find(std::string_view path) const override;
  std::vector<std::string> list(std::string_view folder) const override;
  bool can_list(std::string_view folder) const override;
  void refuse_cycle(std::string_view folder) const override;

 private:
  bool is_on_disk(std::string_view folder) const;

  const Folder& folder_;
  StringMap<std::string> made_;                // Their spellings, by path.
  StringMap<std::set<std::string>> children_;  // Of the folders that lead to those.
};

}  // namespace artel::task_file
