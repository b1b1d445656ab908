#include "lib/store/directory.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "lib/base/text.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "artel-dir";
constexpr char pack_version = 1;
constexpr char tree_version = 2;
constexpr std::size_t text_length_width = 2;
constexpr std::size_t size_width = 8;
constexpr std::size_t tree_header_bytes = magic.size() + 1 + size_width;
constexpr std::uint64_t tree_bytes_max = std::uint64_t{1} << 62U;

void put_number(std::string& bytes, std::uint64_t number, std::size_t width) {
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
}

void put_text(std::string& bytes, std::string_view text) {
  put_number(bytes, text.size(), text_length_width);
  bytes += text;
}

void put_entries(std::string& bytes, const DirectoryListing& listing, const auto& put_content) {
  for (const ListedEntry& entry : listing) {
    bytes += static_cast<char>(entry.kind);
    if (entry.kind != EntryKind::end) put_text(bytes, entry.name);
    if (entry.kind == EntryKind::link) put_text(bytes, entry.source);
    if (!entry.is_file()) continue;
    put_number(bytes, entry.size, size_width);
    put_content(entry);
  }
}

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

void require_of_pack(bool condition, std::string_view otherwise) {
  if (!condition) throw InputError(fmt::format("not a packed folder: {}", otherwise));
}

struct PackEntry {
  EntryKind kind{};
  const std::string& folder;  // From the top, and empty or with a closing slash.
  const std::string& name;
  std::string target;
  Blob blob;  // A pack has no digests: there, the file's bytes come next.
};

class PackParser {
 public:
  /// Starts with the piece, and goes on with the source if there is one.
  explicit PackParser(std::string_view piece, ByteSource source = {}) : source_(std::move(source)), piece_(piece) {
    require_of_pack(take(magic.size()) == magic, "it does not begin like one");
    const std::uint64_t version = number_in(take(1));
    if (version != pack_version && version != tree_version) {
      throw InputError(fmt::format("a folder was packed in format {}, and this release reads format {}; upgrade artel",
                                   version, int{tree_version}));
    }
    is_tree_ = version == tree_version;
    if (is_tree_) take(size_width);
  }

  bool is_tree() const { return is_tree_; }

  void take_entries(const auto& visit, const std::string& folder = {}, std::size_t depth = 0) {
    require_of_pack(depth <= directory_depth_max, "it is nested too deep");
    std::string previous;
    for (EntryKind kind = take_kind(); kind != EntryKind::end; kind = take_kind()) {
      std::string name = take_text();
      require_of_pack(name != "." && name != ".." && name.find('/') == std::string::npos, "a name leaves its folder");
      require_of_pack(name > previous, "its names are out of order");
      PackEntry entry{kind, folder, name};
      if (kind == EntryKind::link) entry.target = take_text();
      if (kind != EntryKind::link && kind != EntryKind::directory) entry.blob = take_blob(kind);
      visit(entry);
      if (kind == EntryKind::directory) take_entries(visit, folder + name + '/', depth + 1);
      previous = std::move(name);
    }
  }

  void take_file(const Blob& blob, const fs::path& path) {
    NewFile file(path, blob.executable);
    for (std::uint64_t left = blob.size; left > 0;) {
      const std::string_view bytes = take_some(left);
      file.write(bytes);
      left -= bytes.size();
    }
    file.keep();
  }

  void take_end() { require_of_pack(piece_.empty() && (!source_ || source_().empty()), "bytes follow its end"); }

 private:
  Blob take_blob(EntryKind kind) {
    require_of_pack(kind == EntryKind::file || kind == EntryKind::executable, "an entry is of no known kind");
    Blob blob{.size = number_in(take(size_width)), .executable = kind == EntryKind::executable};
    if (is_tree_)
      std::memcpy(blob.digest.bytes.data(), take(sizeof blob.digest.bytes).data(), sizeof blob.digest.bytes);
    return blob;
  }

  EntryKind take_kind() { return static_cast<EntryKind>(take_some(1).front()); }

  std::string take_text() {
    std::string text(take(number_in(take(text_length_width))));
    require_of_pack(text.find('\0') == std::string::npos, "a name holds a zero byte");
    return text;
  }

  /// Valid until the next call.
  std::string_view take(std::size_t count) {
    if (count > 0 && count <= piece_.size()) return take_some(count);
    for (joined_.clear(); joined_.size() < count;) joined_ += take_some(count - joined_.size());
    return joined_;
  }

  std::string_view take_some(std::uint64_t at_most) {
    if (piece_.empty() && source_) piece_ = source_();
    require_of_pack(!piece_.empty(), "it is cut short");
    const std::string_view bytes = piece_.substr(0, at_most);
    piece_.remove_prefix(bytes.size());
    return bytes;
  }

  ByteSource source_;
  std::string_view piece_;
  std::string joined_;
  bool is_tree_ = false;
};

/// False if it was there already. A link to a directory will not do: what went into it would land elsewhere.
bool make_directory(const fs::path& path) {
  if (::mkdir(path.c_str(), 0777) == 0) return true;
  const int code = errno;
  std::error_code ignored;
  if (code != EEXIST || !fs::is_directory(fs::symlink_status(path, ignored))) fail_to("make the folder", path, code);
  return false;
}

void make_entries(PackParser& parser, const fs::path& root, const FileMaker& make_file) {
  parser.take_entries([&](const PackEntry& entry) {
    const fs::path path = root / (entry.folder + entry.name);
    if (entry.kind == EntryKind::directory) {
      make_directory(path);
    } else if (entry.kind != EntryKind::link) {
      make_file(entry.blob, path);
    } else if (::symlink(entry.target.c_str(), path.c_str()) < 0) {
      fail_to("make the link", path, errno);
    }
  });
}

void fill_directory(const fs::path& directory, const std::function<void(const fs::path& root)>& fill) {
  // With a trailing slash, a link would pass for the directory that it points to.
  const fs::path root = directory.has_filename() ? directory : directory.parent_path();
  const bool made = make_directory(root);
  try {
    fill(root);
  } catch (...) {
    std::error_code ignored;
    if (made) fs::remove_all(root, ignored);
    throw;
  }
}

}  // namespace

TreeIndex::TreeIndex(std::string index) : bytes(std::move(index)), blob{digest_of_tree(bytes), bytes.size()} {
  require_of_pack(index_size_in(bytes) == bytes.size(), "its index has another size than it says");
  PackParser parser(bytes);
  parser.take_entries([this](const PackEntry& entry) {
    if (entry.kind == EntryKind::link || entry.kind == EntryKind::directory) return;
    require_of_pack(entry.blob.size < tree_bytes_max - blob.size, "it is larger than any disk");
    files.push_back({entry.blob, blob.size});
    blob.size += entry.blob.size;
  });
  parser.take_end();
}

std::size_t TreeIndex::file_at(std::uint64_t offset) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(files, offset, {}, &File::end) - files.begin());
}

std::uint64_t pack_size_of(const DirectoryListing& listing) {
  std::uint64_t size = magic.size() + 1 + listing.size();
  for (const ListedEntry& entry : listing) {
    if (entry.kind != EntryKind::end) size += text_length_width + entry.name.size();
    if (entry.kind == EntryKind::link) size += text_length_width + entry.source.size();
    if (entry.is_file()) size += size_width + entry.size;
  }
  return size;
}

std::string pack_of(const DirectoryListing& listing) {
  std::string bytes = std::string(magic) + pack_version;
  put_entries(bytes, listing, [&](const ListedEntry& file) { bytes += FileReader(file.source).read_at(0, file.size); });
  return bytes;
}

TreeIndex index_of(const DirectoryListing& listing) {
  std::string entries;
  put_entries(entries, listing, [&](const ListedEntry& file) {
    entries.append(reinterpret_cast<const char*>(file.digest.bytes.data()), file.digest.bytes.size());
  });
  if (tree_header_bytes + entries.size() > index_bytes_max)
    throw Error(fmt::format("a folder with {} entries is past the limit; split it, or archive it", listing.size()));
  std::string bytes = std::string(magic) + tree_version;
  put_number(bytes, entries.size(), size_width);
  return TreeIndex(bytes + entries);
}

Blob blob_of_directory(DirectoryListing listing) {
  if (!is_tree(listing)) return {digest_of(pack_of(listing)), pack_size_of(listing)};
  for (ListedEntry& entry : listing) {
    if (entry.is_file()) entry.digest = blob_of_file(entry.source).digest;
  }
  return index_of(listing).blob;
}

std::optional<std::uint64_t> index_size_in(std::string_view start) {
  if (start.size() < tree_header_bytes || !start.starts_with(magic) || start[magic.size()] != tree_version)
    return std::nullopt;
  const std::uint64_t entries = number_in(start.substr(magic.size() + 1, size_width));
  return entries <= index_bytes_max - tree_header_bytes ? std::optional(tree_header_bytes + entries) : std::nullopt;
}

Digest digest_of_tree(std::string_view index) { return personalised(digest_of(index), "artel tree"); }

void unpack_directory(const ByteSource& source, const fs::path& directory) {
  fill_directory(directory, [&](const fs::path& root) {
    PackParser parser({}, source);
    std::vector<std::pair<Blob, std::string>> later;
    make_entries(parser, root, [&](const Blob& blob, const fs::path& file) {
      parser.is_tree() ? void(later.emplace_back(blob, file)) : parser.take_file(blob, file);
    });
    for (const auto& [blob, file] : later) parser.take_file(blob, file);
    parser.take_end();
  });
}

void unpack_tree(std::string_view index, const fs::path& directory, const FileMaker& make_file) {
  fill_directory(directory, [&](const fs::path& root) {
    PackParser parser(index);
    make_entries(parser, root, make_file);
  });
}

}  // namespace artel
