#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>

namespace artel {

/// Holds the folders of all of an agent's keepers.
inline std::filesystem::path scratch_in(const std::filesystem::path& dir) { return dir / "scratch"; }

/// Both have their links resolved, and last for one run.
struct RunFolders {
  std::filesystem::path work;
  std::filesystem::path tmp;

  bool operator==(const RunFolders&) const = default;
};

/// Removes all that it can, whatever the depth or the permissions. It follows no link and enters no other file system.
void remove_tree(const std::filesystem::path& path);

/// Where the commands that run in a keeper's folder get their TMPDIR. It is in our own if that can be written to, since
/// that is the disk meant for it, and since the path of a socket has room for only 107 bytes.
std::filesystem::path tmp_of(const std::filesystem::path& scratch);

/// The folder of a keeper's worker.
inline std::filesystem::path warm_home_of(const std::filesystem::path& scratch) { return scratch.native() + "-warm"; }

/// Where a keeper's Spares lie.
inline std::filesystem::path spares_of(const std::filesystem::path& scratch) { return scratch.native() + "-spares"; }

/// Whether it is still that folder, with its owner and permissions.
bool is_as_good_as_new(const std::filesystem::path& folder, const struct stat& when_new);

/// Removes a keeper's folders, with their TMPDIRs.
void remove_scratch(const std::filesystem::path& scratch);

/// A private folder for one command after another. Making and removing a folder costs a good part of what a short
/// command does, so it is emptied and used again whenever that leaves it as good as new.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& path) : first_path_(path), path_(path) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove_tree(path_); }

  /// Returns the folder, empty. Throws if it has to be made and cannot be.
  const std::filesystem::path& take();

  /// Call it after each `take`, once no process uses the folder.
  void clear();

 private:
  std::filesystem::path first_path_;
  std::filesystem::path path_;
  std::optional<struct stat> when_new_;      // None while there is no folder.
  std::optional<struct stat> when_emptied_;  // Most commands leave their TMPDIR alone, which then needs no listing.
  unsigned abandoned_ = 0;
};

}  // namespace artel
