#include "lib/store/directory_listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <optional>

#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// How many folders a link climbs before it only descends. None if it is absolute, or climbs later too, where an
/// earlier name might be a link itself.
std::optional<std::size_t> climb_of(const fs::path& target) {
  const auto descent = std::ranges::find_if(target, [](const fs::path& name) { return name != ".." && name != "."; });
  if (target.is_absolute() || std::find(descent, target.end(), "..") != target.end()) return std::nullopt;
  return std::count(target.begin(), descent, "..");
}

ListedEntry entry_of_file(std::string path, const struct stat& status) {
  require_regular_file(path, status);
  return {.kind = (status.st_mode & S_IXUSR) != 0 ? EntryKind::executable : EntryKind::file,
          .source = std::move(path),
          .size = static_cast<std::uint64_t>(status.st_size),
          .stamp = stamp_of(status),
          .changed = to_file_time(status.st_ctim),
          .is_linked = status.st_nlink > 1};
}

/// Sorted. The folder is closed again at once, so that no depth runs out of descriptors.
std::vector<std::pair<std::string, struct stat>> look_in(const std::string& folder, const Packing& packing) {
  const std::unique_ptr<DIR, void (*)(DIR*)> open(::opendir(folder.c_str()), [](DIR* each) { ::closedir(each); });
  if (!open) fail_to("read the folder", folder, errno);
  std::vector<std::string> names;
  for (const dirent* entry = nullptr; (errno = 0, entry = ::readdir(open.get())) != nullptr;) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && !(packing.skips && packing.skips(name))) names.emplace_back(name);
  }
  if (errno != 0) fail_to("read the folder", folder, errno);
  std::ranges::sort(names);

  std::vector<std::pair<std::string, struct stat>> found(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    auto& [name, status] = found[index];
    name = std::move(names[index]);
    if (::fstatat(::dirfd(open.get()), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0)
      fail_to("read", fs::path(folder) / name, errno);
  }
  return found;
}

class Lister {
 public:
  explicit Lister(const Packing& packing) : packing_(packing) {}

  DirectoryListing list(const fs::path& directory) {
    add_tree({.path = directory.has_filename() ? directory : directory.parent_path()});
    return std::move(listing_);
  }

 private:
  struct Place {
    std::string path;
    std::string in_pack;
    std::size_t depth = 0;
    std::size_t depth_in_tree = 0;  // Below the last link that was followed.

    Place child(const std::string& name) const {
      return {path + '/' + name, in_pack + '/' + name, depth + 1, depth_in_tree + 1};
    }
  };

  void add_tree(Place top) {
    std::error_code error;
    trees_.emplace(fs::canonical(top.path, error), top.in_pack + '/');
    if (error) fail_to("read the folder", top.path, error.value());
    top.depth_in_tree = 0;
    add_entries(top);
  }

  void add_entries(const Place& directory) {
    if (directory.depth > directory_depth_max) {
      throw Error(
          fmt::format("'{}' is nested more than {} folders deep", printable(directory.path), directory_depth_max));
    }
    for (auto& [name, status] : look_in(directory.path, packing_)) {
      if (S_ISDIR(status.st_mode)) {
        listing_.push_back({EntryKind::directory, name});
        add_entries(directory.child(name));
      } else if (S_ISLNK(status.st_mode)) {
        add_link(directory.child(name), name);
      } else {
        ListedEntry& file = listing_.emplace_back(entry_of_file(directory.path + '/' + name, status));
        file.name = std::move(name);
        file.is_linked |= directory.depth_in_tree < directory.depth;
      }
    }
    listing_.push_back({EntryKind::end});
  }

  void add_link(const Place& link, const std::string& name) {
    std::error_code error;
    const fs::path target = fs::read_symlink(link.path, error);
    if (error) fail_to("read", link.path, error.value());
    if (climb_of(target).value_or(link.depth_in_tree) >= link.depth_in_tree) return add_far_link(link, name, target);
    listing_.push_back({EntryKind::link, name, target});
  }

  /// For a link that would not lead to the same thing once it is unpacked elsewhere.
  void add_far_link(Place link, const std::string& name, const fs::path& target) {
    const auto add_as_link = [&](const fs::path& to) { listing_.push_back({EntryKind::link, name, to}); };
    const fs::path folder = fs::path(link.path).parent_path();
    std::error_code error;
    fs::path real = fs::weakly_canonical(folder / target, error);
    if (error) return add_as_link(target);
    if (!real.has_filename()) real = real.parent_path();
    for (fs::path tree = real; tree.has_relative_path(); tree = tree.parent_path()) {
      const auto listed = trees_.find(tree);
      if (listed == trees_.end()) continue;
      const fs::path in_pack = (listed->second / real.lexically_relative(tree)).lexically_normal();
      return add_as_link(in_pack.lexically_relative(fs::path(link.in_pack).parent_path()));
    }

    const fs::file_status status = fs::status(real, error);
    const auto holds_it = [&](const fs::path& outer) { return is_within(real.native(), outer.native()); };
    if (std::ranges::none_of(packing_.copied_from, holds_it) || fs::is_other(status)) return add_as_link(target);
    if (!fs::exists(status)) refuse_link(link, target, "which is not there; mend or remove it");
    if (!fs::is_directory(status)) {
      ListedEntry& file = listing_.emplace_back(list_file(real));
      file.name = name;
      file.is_linked = true;
      return;
    }
    if (is_within(fs::canonical(folder).native(), real.native()))
      refuse_link(link, target, "a folder that holds it; link to the files that are needed");
    listing_.push_back({EntryKind::directory, name});
    link.path = real;
    add_tree(link);
  }

  [[noreturn]] static void refuse_link(const Place& link, const fs::path& target, std::string_view problem) {
    throw Error(
        fmt::format("the link '{}' leads to '{}', {}", printable(link.path), printable(target.native()), problem));
  }

  const Packing& packing_;
  std::map<fs::path, fs::path> trees_;  // The directory and the folders that its links led to, with their places.
  DirectoryListing listing_;
};

}  // namespace

DirectoryListing list_directory(const fs::path& directory, const Packing& packing) {
  return Lister(packing).list(directory);
}

ListedEntry list_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) < 0) fail_to("read", path, errno);
  return entry_of_file(path, status);
}

}  // namespace artel
