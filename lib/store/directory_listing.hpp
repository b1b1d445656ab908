#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/store/file_stamp.hpp"

namespace artel {

inline constexpr std::size_t directory_depth_max = 256;

/// The letters are stored.
enum class EntryKind : char { file = 'f', executable = 'x', link = 'l', directory = 'd', end = 'e' };

struct ListedEntry {
  EntryKind kind = EntryKind::end;
  std::string name;
  std::string source;  // A file's path, or a link's target.

  // Of a file.
  std::uint64_t size = 0;
  Digest digest;  // For the caller to fill in.
  Hash128 stamp;
  FileTime changed;
  bool is_linked = false;  // It can be reached from outside the directory too.

  bool is_file() const { return kind == EntryKind::file || kind == EntryKind::executable; }
};

/// Sorted by name. A directory is followed by its entries and an `end`, and so is the whole.
using DirectoryListing = std::vector<ListedEntry>;

struct Packing {
  /// A link that leaves the directory for one of these folders is replaced by what it leads to. Any other stays a link.
  std::vector<std::filesystem::path> copied_from;
  /// Says which names to leave out, if it is given.
  std::function<bool(std::string_view)> skips;
};

/// Reads no file. A link to another place in the listing becomes a relative one. A socket, pipe or device is an Error.
DirectoryListing list_directory(const std::filesystem::path& directory, const Packing& packing = {});

/// Follows links. Throws Error unless it is a regular file.
ListedEntry list_file(const std::string& path);

}  // namespace artel
