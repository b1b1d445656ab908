#pragma once

// Lists that grow with a task travel in parts: its shipped files, and its manifest.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "lib/wire/records.hpp"

namespace artel {

/// A part is closed once it has this much. A longer one would hold up the heartbeats behind it.
inline constexpr std::size_t part_bytes_default = std::size_t{1} << 20U;

/// How much of which list a receiver has.
struct ListCursor {
  std::uint64_t list = 0;
  std::uint32_t count = 0;

  bool operator==(const ListCursor&) const = default;
  ARTEL_POSITIONS(list, count)
};

template <class Item>
struct Part {
  std::uint64_t list = 0;  // Tells it from any other list that the receiver may have begun.
  std::uint32_t first = 0;
  std::uint32_t total = 0;
  std::vector<Item> items;

  ARTEL_POSITIONS(list, first, total, items)
};

/// At least what each takes in a message.
constexpr std::size_t packed_size(const Digest& digest) { return sizeof digest + 2; }
constexpr std::size_t packed_size(const Blob& blob) { return packed_size(blob.digest) + 11; }
inline std::size_t packed_size(const ResultFile& file) { return packed_size(file.blob) + file.path.size() + 4; }

/// Identifies a manifest as a list: members, and boards, may each have a different one for the same task.
std::uint64_t fingerprint_of(std::span<const ResultFile> manifest);

/// What follows the receiver's cursor, or the first part if that is of another list.
template <class Item>
Part<Item> next_part(const std::vector<Item>& items, std::uint64_t list, ListCursor receiver, std::size_t part_bytes) {
  Part<Item> part{.list = list, .total = static_cast<std::uint32_t>(items.size())};
  if (receiver.list == list && receiver.count < part.total) part.first = receiver.count;
  for (std::size_t index = part.first, bytes = 0; index < items.size() && bytes < part_bytes; ++index)
    bytes += packed_size(part.items.emplace_back(items[index]));
  return part;
}

/// Puts a list together from parts that may be lost, late or repeated.
template <class Item>
class Reassembly {
 public:
  /// Gives the list if this completes it, and is then empty again.
  std::optional<std::vector<Item>> add(const Part<Item>& part) {
    if (part.list != list_ && part.first == 0) {
      list_ = part.list;
      items_.clear();
    }
    if (part.list != list_ || part.first != items_.size()) return std::nullopt;
    items_.insert(items_.end(), part.items.begin(), part.items.end());
    if (items_.size() < part.total) return std::nullopt;
    return std::exchange(items_, {});
  }

  ListCursor cursor() const { return {list_, static_cast<std::uint32_t>(items_.size())}; }

 private:
  std::uint64_t list_ = 0;
  std::vector<Item> items_;
};

}  // namespace artel
