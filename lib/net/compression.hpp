#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Each frame is compressed by itself, with zstd.
namespace artel {

/// Smaller frames are not worth it.
inline constexpr std::size_t compressible_bytes_min = 4096;

/// A frame with the tag `compressed`. None unless it saves a sixteenth.
std::optional<std::string> compress_frame(std::string_view frame);
/// Throws InputError if it is malformed, or would expand to more than a bulk frame may hold.
std::string expand_frame(std::string_view compressed);

}  // namespace artel
