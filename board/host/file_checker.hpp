#pragma once

#include <filesystem>
#include <unordered_map>

#include "lib/store/store.hpp"

namespace artel {

/// Tells whether a stored file still matches its digest. An upload is acknowledged before it is synced, so a power cut
/// can leave the name with only a part of the bytes. Calls block, and come from one thread at a time.
class FileChecker {
 public:
  explicit FileChecker(const Store& store) : store_(store) {}

  /// The file has just been verified, and need not be read again unless it changes.
  void note_verified(const Digest& digest);
  /// Removes the file if it is damaged.
  bool is_intact(const Digest& digest);

 private:
  struct Stamp {
    std::uintmax_t size = 0;
    std::filesystem::file_time_type written;

    bool operator==(const Stamp&) const = default;
  };

  std::optional<Stamp> stamp_of(const Digest& digest) const;

  const Store& store_;
  std::unordered_map<Digest, Stamp> verified_;
};

}  // namespace artel
