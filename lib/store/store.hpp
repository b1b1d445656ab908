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
#include "lib/store/directory.hpp"
#include "lib/transfer/errors.hpp"

namespace artel {

/// A daemon's hold on its `--dir`, which ends with the process and passes to no child. Taking it makes the folder and
/// the store in it, which only its owner can read, and clears away half-written files. Throws InputError if another
/// daemon has the folder, or if a newer release wrote it.
class StoreLock {
 public:
  explicit StoreLock(const std::filesystem::path& folder);

 private:
  Descriptor file_;
};

/// Files by digest. Calls block, and are safe from any number of threads and processes at once. A write throws
/// DiskFull, a read BlobMissing or BlobDamaged, and any other trouble is an Error.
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
  /// Packs a directory into one blob, and leaves it in place.
  Adopted adopt_directory(const std::filesystem::path& directory, const Packing& packing = {}) const;
  Blob put(std::string_view bytes) const;

  // These three verify what they read. The destination's parent must exist, and a failure leaves nothing there.
  /// `file` must not exist. If there is a spare, that is moved there instead.
  void copy_out(const Blob& blob, const std::filesystem::path& file) const;
  void unpack(const Blob& blob, const std::filesystem::path& directory) const;
  /// The whole file, in memory.
  std::string read(const Digest& digest) const;

  /// Does not verify.
  bool has(const Digest& digest) const;
  std::vector<Digest> list() const;
  /// With their sizes, in the order in which they were stored.
  std::vector<Blob> inventory() const;
  void remove(const Digest& digest) const;
  std::uint64_t free_bytes() const;
  /// Makes these files survive a power cut.
  void sync(const std::vector<Digest>& digests) const;

  std::filesystem::path path_of(const Digest& digest) const;
  /// Where a second copy may wait, which was verified as it arrived.
  std::filesystem::path spare_of(const Blob& blob) const;
  /// Where a file is written before it is renamed to `path_of` its digest.
  const std::filesystem::path& partials() const { return partials_; }

 private:
  std::filesystem::path files_;
  std::filesystem::path partials_;
  std::function<void()> checkpoint_;
};

}  // namespace artel
