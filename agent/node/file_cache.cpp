#include "agent/node/file_cache.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace artel {
namespace {

/// A disk lends room in these, and even an empty file takes an inode.
constexpr std::uint64_t block_bytes = 4096;

std::uint64_t room_for(std::uint64_t size) {
  return std::max<std::uint64_t>((size + block_bytes - 1) / block_bytes, 1) * block_bytes;
}

}  // namespace

std::unordered_set<Digest> FileCache::digests() const {
  std::unordered_set<Digest> all(items_.size());
  for (const auto& [digest, item] : items_) all.insert(digest);
  return all;
}

void FileCache::insert(const Blob& blob) {
  erase(blob.digest);
  items_[blob.digest] = {blob.size, ++uses_};
  bytes_ += room_for(blob.size);
}

void FileCache::erase(const Digest& digest) {
  if (const auto item = items_.extract(digest)) bytes_ -= room_for(item.mapped().size);
}

void FileCache::touch(const Digest& digest) {
  if (const auto item = items_.find(digest); item != items_.end()) item->second.last_use = ++uses_;
}

std::vector<Digest> FileCache::oldest_of(const std::unordered_set<Digest>& digests, std::uint64_t bytes_to_keep) const {
  std::map<std::uint64_t, Digest> by_use;
  for (const Digest& digest : digests) by_use[items_.at(digest).last_use] = digest;
  std::vector<Digest> oldest;
  std::uint64_t left = bytes_;
  for (const auto& [use, digest] : by_use) {
    if (left <= bytes_to_keep) break;
    left -= room_for(items_.at(oldest.emplace_back(digest)).size);
  }
  return oldest;
}

}  // namespace artel
