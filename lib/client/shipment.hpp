#pragma once

#include <filesystem>
#include <vector>

#include "lib/client/digest_cache.hpp"
#include "lib/client/file_transfer.hpp"
#include "lib/task/task.hpp"

namespace artel {

/// The files and directories that a task ships. It reads only those that have changed since they were last shipped.
class Shipment {
 public:
  /// Fills in each file's `shipped`.
  Shipment(Task& task, const std::filesystem::path& folder, const ByteObserver& observer);

  /// Each content once.
  std::vector<FileTransfer> transfers() const;
  /// Throws InputError if a file has changed, come or gone since it was listed.
  void require_unchanged();
  /// A file did not have the digest that was taken for it.
  void distrust() { cache_.clear(); }

 private:
  struct Item {
    std::string name;
    std::filesystem::path path;
    std::shared_ptr<DirectoryListing> listing;  // Of a file, just itself.
    Blob blob;

    bool is_directory() const { return name.ends_with('/'); }
    bool is_pack() const { return is_directory() && !is_tree(*listing); }
  };

  static DirectoryListing list(const Item& item);
  /// Returns the bytes that are left to read.
  std::uint64_t recall(Item& item);
  void read(Item& item);
  void read_file(ListedEntry& file);
  void report(std::uint64_t more) const;

  const ByteObserver& observer_;
  DigestCache cache_;
  std::vector<Item> items_;
  ByteProgress progress_{ByteProgress::Activity::hashing};
  TimePoint listed_at_;
};

}  // namespace artel
