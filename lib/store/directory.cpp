#include "lib/store/directory.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>
#include <vector>

#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "artel-dir";
constexpr std::uint64_t pack_version = 1;
constexpr std::size_t text_length_width = 2;
constexpr std::size_t file_size_width = 8;

enum class Kind : char { file = 'f', executable = 'x', link = 'l', directory = 'd', end = 'e' };

/// How many folders a link climbs before it only descends. None if it is absolute, or climbs later too, where an
/// earlier name might be a link itself.
std::optional<std::size_t> climb_of(const fs::path& target) {
  const auto descent = std::ranges::find_if(target, [](const fs::path& name) { return name != ".." && name != "."; });
  if (target.is_absolute() || std::find(descent, target.end(), "..") != target.end()) return std::nullopt;
  return std::count(target.begin(), descent, "..");
}

class Packer {
 public:
  Packer(const ByteSink& sink, const Packing& packing) : sink_(sink), packing_(packing) {}

  void pack(const fs::path& directory) {
    put(magic);
    put_number(pack_version, 1);
    put_tree({.path = directory, .in_pack = "/"});
    if (!buffer_.empty()) sink_(buffer_);
  }

 private:
  struct Place {
    fs::path path;
    fs::path in_pack;
    std::size_t depth = 0;
    std::size_t depth_in_tree = 0;  // Below the last link that was followed.

    Place child(const std::string& name) const { return {path / name, in_pack / name, depth + 1, depth_in_tree + 1}; }
  };

  void put_tree(Place top) {
    std::error_code error;
    trees_.emplace(fs::canonical(top.path, error), top.in_pack);
    if (error) fail_to("read the folder", top.path, error.value());
    top.depth_in_tree = 0;
    put_entries(top);
  }

  void put_entries(const Place& directory) {
    if (directory.depth > directory_depth_max) {
      throw Error(fmt::format("'{}' is nested more than {} folders deep", printable(directory.path.native()),
                              directory_depth_max));
    }
    std::vector<std::string> names;
    for_each_name(directory.path, [&names](const std::string& name) { names.push_back(name); });
    if (packing_.skips) std::erase_if(names, packing_.skips);
    std::ranges::sort(names);
    for (const std::string& name : names) put_entry(directory.child(name));
    put_kind(Kind::end);
  }

  void put_entry(const Place& entry) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(entry.path, error);
    const fs::path target = fs::is_symlink(status) ? fs::read_symlink(entry.path, error) : fs::path();
    if (error) fail_to("read", entry.path, error.value());

    if (fs::is_directory(status)) {
      put_head(Kind::directory, entry);
      put_entries(entry);
    } else if (!fs::is_symlink(status)) {
      put_file(entry);
    } else if (climb_of(target).value_or(entry.depth_in_tree) < entry.depth_in_tree) {
      put_link(entry, target);
    } else {
      put_far_link(entry, target);
    }
  }

  /// For a link that would not lead to the same thing once it is unpacked elsewhere.
  void put_far_link(Place entry, const fs::path& target) {
    std::error_code error;
    fs::path real = fs::weakly_canonical(entry.path.parent_path() / target, error);
    if (error) return put_link(entry, target);
    if (!real.has_filename()) real = real.parent_path();
    for (fs::path tree = real; tree.has_relative_path(); tree = tree.parent_path()) {
      const auto packed = trees_.find(tree);
      if (packed == trees_.end()) continue;
      const fs::path in_pack = (packed->second / real.lexically_relative(tree)).lexically_normal();
      return put_link(entry, in_pack.lexically_relative(entry.in_pack.parent_path()));
    }

    const fs::file_status status = fs::status(real, error);
    const auto holds_it = [&](const fs::path& folder) { return is_within(real.native(), folder.native()); };
    if (std::ranges::none_of(packing_.copied_from, holds_it) || fs::is_other(status)) return put_link(entry, target);
    if (!fs::exists(status)) refuse_link(entry, target, "which is not there; mend or remove it");
    if (fs::is_directory(status) && is_within(fs::canonical(entry.path.parent_path()).native(), real.native())) {
      refuse_link(entry, target, "a folder that holds it; link to the files that are needed");
    }
    entry.path = real;
    if (!fs::is_directory(status)) return put_file(entry);
    put_head(Kind::directory, entry);
    put_tree(entry);
  }

  [[noreturn]] static void refuse_link(const Place& entry, const fs::path& target, std::string_view problem) {
    throw Error(fmt::format("the link '{}' leads to '{}', {}", printable(entry.path.native()),
                            printable(target.native()), problem));
  }

  void put_link(const Place& entry, const fs::path& target) {
    put_head(Kind::link, entry);
    put_text(target.native());
  }

  void put_file(const Place& entry) {
    FileReader reader(entry.path);
    put_head(reader.executable() ? Kind::executable : Kind::file, entry);
    put_number(reader.size(), file_size_width);
    while (!reader.at_end()) put(reader.next());
  }

  void put_head(Kind kind, const Place& entry) {
    put_kind(kind);
    put_text(entry.in_pack.filename().native());
  }

  void put_kind(Kind kind) { buffer_ += static_cast<char>(kind); }

  void put_text(std::string_view text) {
    put_number(text.size(), text_length_width);
    put(text);
  }

  void put_number(std::uint64_t number, std::size_t width) {
    while (width-- > 0) buffer_ += static_cast<char>(number >> (8 * width));
  }

  void put(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() < piece_bytes_max) return;
    sink_(buffer_);
    buffer_.clear();
  }

  const ByteSink& sink_;
  const Packing& packing_;
  std::map<fs::path, fs::path> trees_;  // The directory and the folders that its links led to, with their places.
  std::string buffer_;
};

/// False if it was there already. A link to a directory will not do: what went into it would land elsewhere.
bool make_directory(const fs::path& path) {
  if (::mkdir(path.c_str(), 0777) == 0) return true;
  const int code = errno;
  std::error_code ignored;
  if (code != EEXIST || !fs::is_directory(fs::symlink_status(path, ignored))) fail_to("make the folder", path, code);
  return false;
}

class Unpacker {
 public:
  explicit Unpacker(const ByteSource& source) : source_(source) {}

  void unpack(const fs::path& directory) {
    require(take(magic.size()) == magic, "it does not begin like one");
    if (const std::uint64_t version = take_number(1); version != pack_version) {
      throw InputError(fmt::format("a folder was packed in format {}, and this release reads format {}; upgrade artel",
                                   version, pack_version));
    }
    take_entries(directory, 0);
    require(piece_.empty() && source_().empty(), "bytes follow its end");
  }

 private:
  static void require(bool condition, std::string_view otherwise) {
    if (!condition) throw InputError(fmt::format("not a packed folder: {}", otherwise));
  }

  void take_entries(const fs::path& directory, std::size_t depth) {
    require(depth <= directory_depth_max, "it is nested too deep");
    std::string previous;
    for (Kind kind = take_kind(); kind != Kind::end; kind = take_kind()) {
      std::string name = take_text();
      require(name != "." && name != ".." && name.find('/') == std::string::npos, "a name leaves its folder");
      require(name > previous, "its names are out of order");
      take_entry(kind, directory / name, depth);
      previous = std::move(name);
    }
  }

  void take_entry(Kind kind, const fs::path& path, std::size_t depth) {
    if (kind == Kind::directory) {
      make_directory(path);
      take_entries(path, depth + 1);
    } else if (kind == Kind::link) {
      const std::string target = take_text();
      if (::symlink(target.c_str(), path.c_str()) < 0) fail_to("make the link", path, errno);
    } else {
      require(kind == Kind::file || kind == Kind::executable, "an entry is of no known kind");
      NewFile file(path, kind == Kind::executable);
      for (std::uint64_t left = take_number(file_size_width); left > 0;) {
        const std::string_view bytes = take_some(left);
        file.write(bytes);
        left -= bytes.size();
      }
      file.keep();
    }
  }

  Kind take_kind() { return static_cast<Kind>(take_some(1).front()); }

  std::string take_text() {
    std::string text = take(take_number(text_length_width));
    require(text.find('\0') == std::string::npos, "a name holds a zero byte");
    return text;
  }

  std::uint64_t take_number(std::size_t width) {
    std::uint64_t number = 0;
    for (const char byte : take(width)) number = number << 8U | static_cast<unsigned char>(byte);
    return number;
  }

  std::string take(std::size_t count) {
    std::string bytes;
    while (bytes.size() < count) bytes += take_some(count - bytes.size());
    return bytes;
  }

  std::string_view take_some(std::uint64_t at_most) {
    if (piece_.empty()) piece_ = source_();
    require(!piece_.empty(), "it is cut short");
    const std::string_view bytes = piece_.substr(0, at_most);
    piece_.remove_prefix(bytes.size());
    return bytes;
  }

  const ByteSource& source_;
  std::string_view piece_;
};

}  // namespace

void pack_directory(const fs::path& directory, const ByteSink& sink, const Packing& packing) {
  Packer(sink, packing).pack(directory);
}

void unpack_directory(const ByteSource& source, const fs::path& directory) {
  // With a trailing slash, a link would pass for the directory that it points to.
  const fs::path root = directory.has_filename() ? directory : directory.parent_path();
  const bool made = make_directory(root);
  try {
    Unpacker(source).unpack(root);
  } catch (...) {
    std::error_code ignored;
    if (made) fs::remove_all(root, ignored);
    throw;
  }
}

}  // namespace artel
