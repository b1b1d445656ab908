#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lib/base/blob.hpp"

namespace artel {

/// The files in a node's store, with the room that they take and the order in which they were last used.
class FileCache {
 public:
  bool contains(const Digest& digest) const { return items_.contains(digest); }
  /// With that very size, which a stranger may misstate.
  bool contains(const Blob& blob) const { return contains(blob.digest) && items_.at(blob.digest).size == blob.size; }
  std::uint64_t bytes() const { return bytes_; }
  std::unordered_set<Digest> digests() const;

  void insert(const Blob& blob);
  void erase(const Digest& digest);
  void touch(const Digest& digest);

  /// Of these, the longest unused, until no more than `bytes_to_keep` would be left.
  std::vector<Digest> oldest_of(const std::unordered_set<Digest>& digests, std::uint64_t bytes_to_keep) const;

 private:
  struct Item {
    std::uint64_t size = 0;
    std::uint64_t last_use = 0;
  };

  std::unordered_map<Digest, Item> items_;
  std::uint64_t bytes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace artel
