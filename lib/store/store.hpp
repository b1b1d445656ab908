#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/store/trees.hpp"
#include "lib/transfer/errors.hpp"

namespace artel {

inline constexpr std::chrono::seconds unfinished_kept_for = std::chrono::hours(24);

/// A daemon's hold on its `--dir`, which ends with the process and passes to no child. Taking it makes the folder and
/// the store in it, which only its owner can read, and clears away half-written files. Throws InputError if another
/// daemon has the folder, or if a newer release wrote it.
class StoreLock {
 public:
  explicit StoreLock(const std::filesystem::path& folder);

 private:
  Descriptor file_;
};

/// Files and directories by digest. Calls block, and are safe from any number of threads and processes at once. A write
/// throws DiskFull, a read BlobMissing or BlobDamaged, and any other trouble is an Error.
class Store {
 public:
  /// `folder` is one on which some process holds a StoreLock. This touches no file.
  /// `checkpoint` is called often while a file is adopted, copied out or unpacked. It may throw to give the call up.
  explicit Store(const std::filesystem::path& folder, std::function<void()> checkpoint = [] {});

  struct Adopted {
    Blob blob;
    std::optional<std::string> bytes;  // If there are no more than `inline_file_bytes_max`.
  };

  /// Moves a file in. One that is a symbolic link, has other hard links or is on another file system is copied.
  Adopted adopt_file(const std::filesystem::path& file) const;
  /// Leaves the directory in place. If nothing will write in it again, the store takes links to its files for copies.
  Adopted adopt_directory(const DirectoryListing& listing, bool is_final) const;
  Blob put(std::string_view bytes) const;

  // These three verify what they read. The destination's parent must exist, and a failure leaves nothing there.
  /// `file` must not exist. If there is a spare, that is moved there instead. A directory comes as its stream.
  void copy_out(const Blob& blob, const std::filesystem::path& file) const;
  void unpack(const Blob& blob, const std::filesystem::path& directory) const;
  /// The whole file, in memory.
  std::string read(const Digest& digest) const;

  /// Does not verify.
  bool has(const Digest& digest) const;
  /// Reads only what has not been verified since it last changed, and removes what is damaged.
  bool is_intact(const Digest& digest) const;
  /// It has been verified since it last changed.
  bool is_verified(const Digest& digest) const;
  bool is_tree(const Digest& digest) const;
  /// None if it is absent.
  std::optional<std::uint64_t> size_of(const Digest& digest) const;
  /// What takes room for it: the file itself, or a tree's index and files.
  std::vector<Blob> parts_of(const Digest& digest) const;
  /// When it was stored, or the time that it was given since. None if it is absent.
  std::optional<FileTime> time_of(const Digest& digest) const;
  void set_time(const Digest& digest, FileTime time) const;

  std::vector<Digest> list() const;
  /// With their sizes, in the order in which they were stored.
  std::vector<Blob> inventory() const;
  void remove(const Digest& digest) const;
  /// Moves in all that a store on the same file system has.
  void take_over(const Store& other) const;
  /// Removes what cut transfers have left, if it has not grown for so long and nobody is writing it.
  void remove_unfinished(std::chrono::seconds idle = unfinished_kept_for, std::string_view prefix = {}) const;
  /// The same, for one name.
  std::uint64_t free_bytes() const;
  /// Makes these files, which must be intact, survive a power cut.
  void sync(const std::vector<Digest>& digests) const;

  std::filesystem::path path_of(const Digest& digest) const;
  /// Where a second copy may wait, which was verified as it arrived.
  std::filesystem::path spare_of(const Blob& blob) const;
  /// Where a file is written before it is renamed to `path_of` its digest.
  const std::filesystem::path& partials() const { return partials_; }
  /// The same, for what a later transfer may go on with.
  const std::filesystem::path& unfinished() const { return unfinished_; }
  const Trees& trees() const { return trees_; }

 private:
  /// The file, or the tree's index.
  std::filesystem::path anchor_of(const Digest& digest) const;
  Digest adopt_into(const PartialTree& tree, const ListedEntry& file, bool is_final) const;
  void copy_out_tree(const Digest& tree, const std::filesystem::path& file) const;
  void mark_as_synced(const Digest& digest) const;

  std::filesystem::path files_;
  std::filesystem::path partials_;
  std::filesystem::path unfinished_;
  Trees trees_;
  std::function<void()> checkpoint_;
};

}  // namespace artel
