#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "lib/base/blob.hpp"
#include "lib/base/hash.hpp"

namespace artel {

/// Copies of inputs that a run has left untouched, and that wait for the next. All of an agent's keepers share the
/// folder, and a copy changes hands by a rename.
class IdleCopies {
 public:
  explicit IdleCopies(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Moves one there, where nothing may be. Returns the fingerprint that it came with.
  std::optional<std::uint64_t> take(const Blob& blob, const std::filesystem::path& to) const;
  /// Then removes the oldest copies of other inputs, until all take no more than `bytes_max`.
  void put(const Blob& blob, const std::filesystem::path& from, std::uint64_t fingerprint,
           std::uint64_t bytes_max) const;

  void remove(std::span<const Digest> digests) const;
  void remove_all() const;

 private:
  struct Copy {
    std::uint64_t since = 0;
    Blob blob;
    std::uint64_t fingerprint = 0;
    std::string name;
  };

  /// The oldest first.
  std::vector<Copy> list() const;
  void remove(const Copy& copy) const;

  std::filesystem::path folder_;
};

}  // namespace artel
