#pragma once

#include <filesystem>

#include "lib/task/file/disk.hpp"

namespace artel::task_file {

/// A folder of this machine.
class LocalFolder final : public Folder {
 public:
  explicit LocalFolder(std::filesystem::path root) : root_(std::move(root)) {}

  std::optional<std::string> find(std::string_view path) const override;
  std::vector<std::string> list(std::string_view folder) const override;
  bool can_list(std::string_view folder) const override;
  void refuse_cycle(std::string_view folder) const override;

 private:
  std::filesystem::path root_;
};

/// A whole file. Throws Mistake with `advice` if it cannot be read.
std::string read_whole(const std::filesystem::path& path, std::string_view advice);

}  // namespace artel::task_file
