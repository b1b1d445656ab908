#pragma once

#include <filesystem>
#include <optional>
#include <unordered_map>

#include "lib/base/blob.hpp"
#include "lib/store/file_stamp.hpp"

namespace artel {

/// Remembers the digests of a folder's files from one run to the next, for as long as their inodes show no change. It
/// lies in the user's cache folder. Without one, or if that takes no writes, files are only read again.
class DigestCache {
 public:
  explicit DigestCache(const std::filesystem::path& folder);

  void load();
  std::optional<Digest> find(std::string_view path, Hash128 stamp);
  /// The file had that stamp before and after it was read. It is not remembered if its last change came so shortly
  /// before the reading began that another could have left the same stamp.
  void add(std::string_view path, Hash128 stamp, const Digest& digest, FileTime changed, FileTime read_from);

  void save();
  /// For when it may have been wrong.
  void clear();

 private:
  struct Record {
    std::uint64_t path = 0;  // A hash, which the stamp backs up.
    Hash128 stamp;
    Digest digest;
  };
  struct Known {
    Record record;
    bool is_used = false;
  };

  std::filesystem::path file_;
  std::unordered_map<std::uint64_t, Known> known_;
  bool has_changed_ = false;
};

}  // namespace artel
