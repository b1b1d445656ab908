#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/store/directory_listing.hpp"

// A directory as one stream of bytes, which depends only on its names, contents, executable bits and link targets. A
// small one is a *pack*, with its files among its entries. A large one is a *tree*: an index that names its files by
// their digests, and then those files. docs/internals/formats.md has the layouts. Everything here blocks, and throws
// DiskFull or Error.
namespace artel {

/// A directory whose pack would be larger is a tree. The digests of directories depend on it.
inline constexpr std::uint64_t pack_bytes_max = std::uint64_t{1} << 20U;
/// That is about four million files.
inline constexpr std::uint64_t index_bytes_max = std::uint64_t{256} << 20U;

using ByteSink = std::function<void(std::string_view)>;
/// Gives the next piece of a stream, which is valid until the next call, and nothing at its end.
using ByteSource = std::function<std::string_view()>;

struct TreeIndex {
  struct File {
    Blob blob;
    std::uint64_t offset = 0;  // In the stream.

    std::uint64_t end() const { return offset + blob.size; }
  };

  /// Throws InputError unless the bytes are an index.
  explicit TreeIndex(std::string bytes);

  /// The one that has this byte of the stream, which lies beyond the index.
  std::size_t file_at(std::uint64_t offset) const;

  std::string bytes;
  Blob blob;  // Of the tree, with the size of its whole stream.
  std::vector<File> files;
};

std::uint64_t pack_size_of(const DirectoryListing& listing);
inline bool is_tree(const DirectoryListing& listing) { return pack_size_of(listing) > pack_bytes_max; }

/// Reads the files.
std::string pack_of(const DirectoryListing& listing);
/// The listing must have its digests.
TreeIndex index_of(const DirectoryListing& listing);
/// Of the pack or the tree. Reads the files.
Blob blob_of_directory(DirectoryListing listing);

/// The size of the index that a stream with these first bytes would start with. None if it is surely no tree.
std::optional<std::uint64_t> index_size_in(std::string_view start);
Digest digest_of_tree(std::string_view index);

/// Of a pack or a tree, whose files it does not verify. Makes `directory` unless it exists. Never replaces a file,
/// follows a link or writes outside it. On failure, `directory` is removed if this call made it. Bytes that are no
/// directory are an InputError.
void unpack_directory(const ByteSource& source, const std::filesystem::path& directory);

using FileMaker = std::function<void(const Blob& blob, const std::filesystem::path& file)>;
/// The same, for a tree whose files come from elsewhere.
void unpack_tree(std::string_view index, const std::filesystem::path& directory, const FileMaker& make_file);

}  // namespace artel
