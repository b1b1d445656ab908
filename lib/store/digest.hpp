#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/blob.hpp"

namespace artel {

class FileReader;

/// A longer file's digest is that of its leaves' digests, so that several threads can work on it.
inline constexpr std::uint64_t leaf_bytes = std::uint64_t{1} << 20U;

/// Hashes a stream, piece by piece.
class Hasher {
 public:
  Hasher();
  void add(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Of all that was added so far.
  Digest digest() const;

 private:
  using State = std::array<unsigned char, 384>;  // libsodium's, kept opaque.

  alignas(64) State leaf_{};
  alignas(64) State root_{};  // Begun with the second leaf.
  std::uint64_t size_ = 0;
};

Digest digest_of(std::string_view bytes);
/// On up to four threads. `checkpoint` is called every few leaves, and may throw.
Digest digest_of(const FileReader& file, const std::function<void()>& checkpoint);

/// Reads a user's file through, following symbolic links. Throws Error unless it is a regular file.
Blob blob_of_file(const std::filesystem::path& file);

/// Sixty-four hex digits.
std::string to_string(const Digest& digest);
std::optional<Digest> parse_digest(std::string_view hex);

}  // namespace artel
