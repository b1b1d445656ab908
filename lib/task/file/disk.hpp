#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/task/file/string_map.hpp"

namespace artel::task_file {

/// What lies beside the task file. Paths are relative to it, links are followed, and a directory is spelt with a
/// closing '/'.
class Disk {
 public:
  explicit Disk(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The spelling of the file or directory at this path. Throws Mistake for what is there but cannot be shipped.
  const std::optional<std::string>& find(std::string_view path);

  /// The spellings of all in a folder, sorted; nothing if it is none. Throws Mistake if it cannot be read.
  std::vector<std::string> list(std::string_view folder) const;

  bool can_list(std::string_view folder) const;

 private:
  std::optional<std::string> look_at(std::string_view path) const;

  std::filesystem::path folder_;
  StringMap<std::optional<std::string>> seen_;
};

}  // namespace artel::task_file
