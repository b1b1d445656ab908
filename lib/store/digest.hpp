#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/blob.hpp"

namespace artel {

/// Hashes a stream, piece by piece.
class Hasher {
 public:
  Hasher();
  void add(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Of all that was added so far.
  Digest digest() const;

 private:
  alignas(64) std::array<unsigned char, 384> state_{};  // libsodium's, kept opaque.
  std::uint64_t size_ = 0;
};

Digest digest_of(std::string_view bytes);

/// Reads a user's file through, following symbolic links. Throws Error unless it is a regular file.
Blob blob_of_file(const std::filesystem::path& file);

/// Sixty-four hex digits.
std::string to_string(const Digest& digest);
std::optional<Digest> parse_digest(std::string_view hex);

}  // namespace artel
