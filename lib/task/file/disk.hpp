#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/task/file/string_map.hpp"
#include "lib/task/file/visibility.hpp"

namespace artel::task_file {

/// What lies beside the task file, or what is remembered of that. Paths are relative to it, links are followed, and a
/// directory is spelt with a closing '/'.
class Disk {
 public:
  /// The filter, if given, applies to listings.
  explicit Disk(std::filesystem::path folder, PathFilter visibility = {})
      : folder_(std::move(folder)), visibility_(std::move(visibility)) {}
  /// Holds these spellings alone, and does no I/O. The other folders that they lie in are taken apart.
  explicit Disk(const std::vector<std::string>& remembered);
  Disk() = default;

  /// The spelling of the file or directory at this path. Throws Mistake for what is there but cannot be shipped.
  const std::optional<std::string>& find(std::string_view path);

  /// The spellings of all in a folder, sorted; nothing if it is none. Throws Mistake if it cannot be read.
  std::vector<std::string> list(std::string_view folder) const;

  bool can_list(std::string_view folder) const;
  /// Throws Mistake if this folder is a link to one that it lies in.
  void refuse_cycle(std::string_view folder) const;

  /// A folder that is taken apart is never shipped whole.
  void take_apart(const std::string& spelling) { apart_.insert(spelling); }
  bool is_taken_apart(const std::string& spelling) const { return apart_.contains(spelling); }

  /// All that was found and not taken apart, sorted.
  std::vector<std::string> found() const;

 private:
  std::optional<std::string> look_at(std::string_view path) const;

  std::optional<std::filesystem::path> folder_;
  PathFilter visibility_;
  StringMap<std::optional<std::string>> seen_;
  StringMap<std::vector<std::string>> remembered_children_;
  mutable std::set<std::string> apart_;  // A listing may come upon more.
};

/// A whole file. Throws Mistake with `advice` if it cannot be read.
std::string read_whole(const std::filesystem::path& path, std::string_view advice);

}  // namespace artel::task_file
