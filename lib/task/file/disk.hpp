#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/task/file/string_map.hpp"
#include "lib/task/file/visibility.hpp"

namespace artel::task_file {

/// Where the task file is. Paths are relative to it, links are followed, and a directory is spelt with a closing '/'.
class Folder {
 public:
  virtual ~Folder() = default;

  /// The spelling of the file or directory at this path. Throws Mistake for what is there but cannot be shipped.
  virtual std::optional<std::string> find(std::string_view path) const = 0;
  /// The spellings of all in a folder; nothing if it is none. Throws Mistake if it cannot be read.
  virtual std::vector<std::string> list(std::string_view folder) const = 0;
  virtual bool can_list(std::string_view folder) const = 0;
  /// Throws Mistake if this folder is a link to one that it lies in.
  virtual void refuse_cycle(std::string_view folder) const = 0;
};

/// What expanding a task has seen of its folder, or what is remembered of that.
class Disk {
 public:
  /// The filter, if given, applies to listings.
  explicit Disk(const Folder& folder, PathFilter visibility = {})
      : folder_(&folder), visibility_(std::move(visibility)) {}
  /// Holds these spellings alone. The other folders that they lie in are taken apart.
  explicit Disk(const std::vector<std::string>& remembered);
  Disk() = default;

  // As the folder's own, but a listing is sorted.
  const std::optional<std::string>& find(std::string_view path);
  std::vector<std::string> list(std::string_view folder) const;
  bool can_list(std::string_view folder) const { return folder_ == nullptr || folder_->can_list(folder); }
  void refuse_cycle(std::string_view folder) const {
    if (folder_ != nullptr) folder_->refuse_cycle(folder);
  }

  /// A folder that is taken apart is never shipped whole.
  void take_apart(const std::string& spelling) { apart_.insert(spelling); }
  bool is_taken_apart(const std::string& spelling) const { return apart_.contains(spelling); }

  /// All that was found and not taken apart, sorted.
  std::vector<std::string> found() const;

 private:
  const Folder* folder_ = nullptr;
  PathFilter visibility_;
  StringMap<std::optional<std::string>> seen_;
  StringMap<std::vector<std::string>> remembered_children_;
  mutable std::set<std::string> apart_;  // A listing may come upon more.
};

}  // namespace artel::task_file
