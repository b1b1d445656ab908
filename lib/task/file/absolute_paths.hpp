#pragma once

#include <set>

#include "lib/task/file/finder.hpp"

namespace artel::task_file {

inline bool is_absolute(const Expansion& path) { return path.text.starts_with('/'); }

/// The same path, from the root. Throws Mistake for the root itself, and for `..`.
Expansion below_the_root(Expansion path);

/// Matches absolute globs and patterns on the user's machine, or against what they matched there.
class AbsolutePaths {
 public:
  explicit AbsolutePaths(Disk root) : root_(std::move(root)) {}
  AbsolutePaths(const AbsolutePaths&) = delete;
  AbsolutePaths& operator=(const AbsolutePaths&) = delete;

  /// The glob and the paths are from the root.
  Finder::Matches match(const Expansion& path);
  /// What an entry of `inputs` stands for. A path with no wildcard need not be on this machine. Throws Mistake.
  std::vector<std::string> inputs_for(const Expansion& path);

  /// All so far, sorted.
  std::vector<std::string> matched() const { return {matched_.begin(), matched_.end()}; }

 private:
  Disk root_;
  Outputs no_outputs_;
  Finder finder_{no_outputs_, root_};
  std::set<std::string> matched_;
};

}  // namespace artel::task_file
