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

  alignas(64) State root_{};
  std::string last_leaf_;  // What is not yet in the root.
  std::uint64_t size_ = 0;
};

Digest digest_of(std::string_view bytes);
/// On up to four threads. `checkpoint` is told every few megabytes how many bytes are done, and may throw.
Digest digest_of(const FileReader& file, const std::function<void(std::uint64_t)>& checkpoint = [](std::uint64_t) {});

/// A digest for another kind of thing, which no file has. The purpose has up to 16 bytes.
Digest personalised(const Digest& digest, std::string_view purpose);

/// Reads a user's file through, following symbolic links. Throws Error unless it is a regular file.
Blob blob_of_file(const std::filesystem::path& file);

/// Sixty-four hex digits.
std::string to_string(const Digest& digest);
std::optional<Digest> parse_digest(std::string_view hex);

}  // namespace artel
