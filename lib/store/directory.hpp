#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

// A directory as one stream of bytes, which depends only on its names, contents, executable bits and link targets.
// docs/internals/formats.md has the layout. Everything here blocks, and throws DiskFull or Error.
namespace artel {

inline constexpr std::size_t directory_depth_max = 256;

using ByteSink = std::function<void(std::string_view)>;
/// Gives the next piece of a stream, which is valid until the next call, and nothing at its end.
using ByteSource = std::function<std::string_view()>;

struct Packing {
  /// A link that leaves the directory for one of these folders is replaced by what it leads to. Any other stays a link.
  std::vector<std::filesystem::path> copied_from;
  /// Says which names to leave out, if it is given.
  std::function<bool(std::string_view)> skips;
};

/// A link to another place in the pack becomes a relative one. A socket, pipe or device is an Error.
void pack_directory(const std::filesystem::path& directory, const ByteSink& sink, const Packing& packing = {});

/// Makes `directory` unless it exists. Never replaces a file, follows a link or writes outside it. On failure,
/// `directory` is removed if this call made it. Bytes that are no pack are an InputError.
void unpack_directory(const ByteSource& source, const std::filesystem::path& directory);

}  // namespace artel
