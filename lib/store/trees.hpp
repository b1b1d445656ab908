#pragma once

#include <filesystem>
#include <vector>

#include "lib/store/marks.hpp"
#include "lib/store/tree_reader.hpp"

namespace artel {

/// The large directories of a store. Each is a folder with its index and its files, so it is whole by itself. Files
/// that are alike are hard links to one, which `shared` finds by its digest for as long as some tree has it.
class Trees {
 public:
  explicit Trees(const std::filesystem::path& store);

  std::filesystem::path folder_of(const Digest& tree) const;
  std::filesystem::path index_path_of(const Digest& tree) const { return folder_of(tree) / "index"; }
  const std::filesystem::path& folder() const { return trees_; }
  const std::filesystem::path& shared() const { return shared_; }

  /// Throws BlobMissing, and removes a tree whose index is damaged.
  TreeReader open(const Digest& tree) const;
  void remove(const Digest& tree) const;
  /// No later tree takes that copy of its file.
  void remove_for_damage(const Digest& tree, const Digest& file) const;
  /// For a tree's folder that is not, or is no longer, in its place.
  void remove_folder(const std::filesystem::path& folder) const;

 private:
  std::filesystem::path trees_;
  std::filesystem::path shared_;
  std::filesystem::path partials_;
};

/// A tree that is being put together. Unless it is kept or left, it is removed with this object.
class PartialTree {
 public:
  /// Makes the folder, and holds a lock on it.
  PartialTree(Trees trees, std::filesystem::path folder);
  PartialTree(const PartialTree&) = delete;
  PartialTree& operator=(const PartialTree&) = delete;
  ~PartialTree();

  std::filesystem::path path_of(const Digest& file) const;
  /// Takes an intact copy from this tree or another, if there is one.
  bool borrow(const Blob& file) const;
  /// Call it once the file is at its path, and verified.
  void share(const Digest& file) const;

  void keep(const TreeIndex& index);
  /// Its files stay to be borrowed, until somebody clears its folder away.
  void leave() {
    is_ours_ = false;
    lock_.close();
  }

 private:
  Trees trees_;
  std::filesystem::path folder_;
  Descriptor lock_;
  bool is_ours_ = true;
};

/// By its mark, or else by reading it, which then marks it. Throws Error only for a fault that is not the file's.
bool is_intact_file(const std::filesystem::path& path, const Digest& digest);

}  // namespace artel
