#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/host/run/idle_copies.hpp"
#include "lib/store/file_stamp.hpp"
#include "lib/wire/command.hpp"

namespace artel {

/// Passes a run's copies of its shared inputs on to later runs, if their inodes show that nothing has touched them. A
/// command may do anything to its inputs, but not without changing the time of their last change.
class StagedCopies {
 public:
  explicit StagedCopies(const std::filesystem::path& idle_copies) : idle_(idle_copies) {}

  /// False unless there is an idle copy. Its parent must exist.
  bool move_in(const Command& command, const Input& input, const std::filesystem::path& folder) const;
  /// Call it once all inputs are in their places, with their times.
  void watch(const Command& command, const std::filesystem::path& folder);
  /// Call it once the run's processes are gone, and its outputs are stored.
  void salvage(const Command& command);

  /// The disk is full.
  void give_up();

 private:
  /// Of a file or a directory and all in it, by their paths.
  using Inodes = std::map<std::string, struct stat>;
  struct Watched {
    Input input;
    Inodes inodes;
    std::map<std::string, std::uint64_t> attributes;  // Of its directories, hashed.
  };

  bool would_show_changes(FileTime latest_change, std::uint64_t bytes);
  static bool restore(const Watched& watched, const Inodes& now);

  IdleCopies idle_;
  std::filesystem::path folder_;
  std::vector<Watched> watched_;
  bool are_times_telling_ = false;           // For the present run.
  std::optional<bool> dates_mapped_writes_;  // The file system does.
};

}  // namespace artel
