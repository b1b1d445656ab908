#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

#include "agent/host/run/scratch.hpp"
#include "lib/wire/command.hpp"

namespace artel {

/// Keeps a warm run's subfolders and shared inputs for the next. Moving them aside and back costs far less than
/// removing and making them, which is most of what a very short run costs.
class Spares {
 public:
  explicit Spares(const std::filesystem::path& place) : place_(place) {}

  /// Its parent must exist.
  void make_folder(const std::filesystem::path& path);

  /// False unless there is a copy with these very bytes.
  bool move_in(const Input& input, const std::filesystem::path& folder);

  /// Call it once the run is over, and before its folder is cleared.
  void salvage(const Command& command, const std::filesystem::path& folder);

  void clear();

 private:
  struct Item {
    std::filesystem::path path;
    struct stat when_new{};
  };

  bool set_aside(Item& item);

  Scratch place_;
  std::filesystem::path room_;  // Empty until the first salvage.
  std::uint64_t named_ = 0;
  std::vector<Item> in_use_;  // Folders, each after its parent.
  std::vector<Item> folders_;
  std::vector<std::pair<std::string, Item>> files_;  // By the input's path.
};

}  // namespace artel
