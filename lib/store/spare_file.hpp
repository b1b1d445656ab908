#pragma once

#include <filesystem>
#include <optional>

#include "lib/base/blob.hpp"
#include "lib/store/drop_behind.hpp"
#include "lib/store/files.hpp"
#include "lib/store/prefault.hpp"

namespace artel {

/// The second copy of an arriving file, for its first reader. That one is kept in the cache, and the first is not.
/// Calls block, and throw Error.
class SpareFile {
 public:
  SpareFile(const std::filesystem::path& path, const Blob& blob, int first_copy)
      : file_(path, blob.executable), is_needless_(file_.clone(first_copy)), first_copy_(first_copy) {
    if (!is_needless_) prefault_.emplace(path, blob.size);
  }

  /// Where files can be cloned, a copy costs nothing later either.
  bool is_needless() const { return is_needless_; }

  /// Call it once the first copy has those bytes.
  void write(std::string_view bytes) {
    file_.write(bytes);
    size_ += bytes.size();
    prefault_->on_grown(size_);
    first_copy_.on_grown(size_);
  }

  void keep_as(const std::filesystem::path& destination) {
    prefault_.reset();
    file_.keep_as(destination);
  }

 private:
  NewFile file_;
  bool is_needless_;
  DropBehind first_copy_;
  std::optional<Prefault> prefault_;
  std::uint64_t size_ = 0;
};

}  // namespace artel
