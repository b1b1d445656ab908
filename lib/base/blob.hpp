#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include "lib/base/fields.hpp"

namespace artel {

/// A file's name in every store, made from its bytes with BLAKE2b-256.
struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  std::uint64_t word(std::size_t index) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < sizeof value; ++i) value = value << 8U | bytes[(index * sizeof value) + i];
    return value;
  }
  std::uint64_t prefix() const { return word(0); }
  auto operator<=>(const Digest&) const = default;
};

/// The content of a file, or of a directory packed into one.
struct Blob {
  Digest digest;
  std::uint64_t size = 0;
  bool executable = false;

  /// It stands for an optional output that a run has left out.
  bool is_absent() const { return digest == Digest{}; }

  bool operator==(const Blob&) const = default;
  ARTEL_POSITIONS(digest, size, executable)
};

/// Up to this size a file travels beside its receipt. Raising it saves round trips and delays heartbeats.
inline constexpr std::uint64_t inline_file_bytes_max = std::uint64_t{64} * 1024;
/// One run or message carries at most this many bytes in inline files; the other files are fetched.
inline constexpr std::uint64_t inline_files_total_bytes_max = 8 * inline_file_bytes_max;

/// A small file, whole.
struct InlineFile {
  Digest digest;
  std::string bytes;

  ARTEL_POSITIONS(digest, bytes)
};

}  // namespace artel

template <>
struct std::hash<artel::Digest> {
  std::size_t operator()(const artel::Digest& digest) const noexcept { return digest.prefix(); }
};
