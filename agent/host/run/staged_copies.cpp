#include "agent/host/run/staged_copies.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <thread>

#include "agent/host/run/scratch.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// To hash fewer takes less than a tick of the kernel's clock.
constexpr std::uint64_t bytes_worth_a_tick = std::uint64_t{16} << 20U;
constexpr int tick_milliseconds_max = 20;
/// Of one run. Each is compared with all its inputs.
constexpr std::size_t shared_inputs_max = 256;

/// Its extended attributes, which include its access control lists.
std::uint64_t attributes_of(const std::string& path) {
  const auto read = [](const auto& call) {
    std::string bytes(static_cast<std::size_t>(std::max<ssize_t>(call(nullptr, 0), 0)), '\0');
    if (!bytes.empty()) call(bytes.data(), bytes.size());
    return bytes;
  };
  std::uint64_t hash = 0;
  const std::string names = read(std::bind_front(llistxattr, path.c_str()));
  for (std::size_t at = 0; at < names.size(); at += std::strlen(&names[at]) + 1)
    hash = hash_in(hash, read(std::bind_front(lgetxattr, path.c_str(), &names[at])));
  return hash_in(hash, names);
}

std::map<std::string, struct stat> inodes_under(const fs::path& top) {
  std::map<std::string, struct stat> inodes;
  const auto add = [&inodes](const fs::path& path) {
    if (lstat(path.c_str(), &inodes[path]) != 0) fail_to("look at", path, errno);
  };
  add(top);
  if (!S_ISDIR(inodes.begin()->second.st_mode)) return inodes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(top)) add(entry.path());
  return inodes;
}

/// Moving the whole leaves it the same.
std::uint64_t fingerprint_of(const std::map<std::string, struct stat>& inodes) {
  Hash128 sum;
  for (const auto& [path, inode] : inodes) {
    struct stat status = inode;
    if (path == inodes.begin()->first) status.st_ctim = {};
    if (S_ISDIR(status.st_mode)) status = {.st_ino = inode.st_ino};
    sum += hash_in(stamp_of(status), Hash128{} + inode.st_mode);
  }
  return sum.low;
}

/// Something else would be staged in it, or it in something else.
bool overlaps_another(const Command& command, const Input& input) {
  const auto overlaps = [&input](std::string_view other) {
    return (input.path.ends_with('/') && other.starts_with(input.path)) ||
           (other.ends_with('/') && input.path.starts_with(other));
  };
  const bool is_checkpoint = without_slash(command.checkpoint) == without_slash(input.path);
  return is_checkpoint || overlaps(command.checkpoint) || std::ranges::any_of(command.empty_folders, overlaps) ||
         std::ranges::any_of(command.inputs,
                             [&](const Input& other) { return &other != &input && overlaps(other.path); });
}

bool is_passed_on(const Command& command, const Input& input) {
  return command.shared_inputs.size() <= shared_inputs_max &&
         std::ranges::count(command.shared_inputs, input.path) > 0 && !overlaps_another(command, input);
}

/// tmpfs does not, if the page was read first.
bool dates_mapped_writes(const fs::path& folder) {
  const fs::path path = partial_in(folder);
  const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  unlink(path.c_str());
  void* const page =
      write(file.get(), "a", 1) == 1 ? mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (page == MAP_FAILED) return false;
  const std::array<timespec, 2> long_ago{{{0, UTIME_OMIT}, {1, 0}}};
  const bool is_dated_back = futimens(file.get(), long_ago.data()) == 0;
  auto* const byte = static_cast<volatile char*>(page);
  *byte = static_cast<char>(*byte + 1);
  munmap(page, 1);
  struct stat status{};
  return is_dated_back && fstat(file.get(), &status) == 0 && status.st_mtime != 1;
}

Blob content_of(const Input& input, const fs::path& path) {
  return input.path.ends_with('/') ? blob_of_directory(list_directory(path)) : blob_of_file(path);
}

}  // namespace

bool StagedCopies::move_in(const Command& command, const Input& input, const fs::path& folder) const {
  if (!is_passed_on(command, input)) return false;
  const fs::path place = folder / without_slash(input.path);
  const std::optional<std::uint64_t> fingerprint = idle_.take(input.blob, place);
  if (!fingerprint) return false;
  if (fs::is_directory(fs::symlink_status(place)) == input.path.ends_with('/') &&
      fingerprint_of(inodes_under(place)) == fingerprint)
    return true;
  remove_tree(place);
  return false;
}

void StagedCopies::watch(const Command& command, const fs::path& folder) {
  watched_.clear();
  if (command.shared_inputs.empty()) return;
  folder_ = folder;
  FileTime latest_change;
  std::uint64_t bytes = 0;
  for (const Input& input : command.inputs) {
    if (!is_passed_on(command, input)) continue;
    watched_.push_back({input, inodes_under(folder / without_slash(input.path))});
    for (const auto& [path, status] : watched_.back().inodes) {
      latest_change = std::max(latest_change, to_file_time(status.st_ctim));
      if (S_ISDIR(status.st_mode)) watched_.back().attributes[path] = attributes_of(path);
    }
    bytes += input.blob.size;
  }
  are_times_telling_ = !watched_.empty() && would_show_changes(latest_change, bytes);
}

/// A change within the same tick of the file system's clock would not show, so that has to have moved on.
bool StagedCopies::would_show_changes(FileTime latest_change, std::uint64_t bytes) {
  if (!dates_mapped_writes_) dates_mapped_writes_ = dates_mapped_writes(folder_);
  if (!*dates_mapped_writes_) return false;
  for (int waited = 0;; ++waited) {
    struct stat status{};
    if (utimensat(AT_FDCWD, folder_.c_str(), nullptr, 0) != 0 || stat(folder_.c_str(), &status) != 0) return false;
    if (to_file_time(status.st_ctim) > latest_change) return true;
    if (bytes < bytes_worth_a_tick || waited == tick_milliseconds_max) return false;
    std::this_thread::sleep_for(1ms);
  }
}

void StagedCopies::salvage(const Command& command) {
  for (const Watched& watched : std::exchange(watched_, {})) {
    try {
      const fs::path place = folder_ / without_slash(watched.input.path);
      // Behind a link that the command has made, it may lie anywhere.
      if (fs::canonical(place) != place || !restore(watched, inodes_under(place))) continue;
      if (are_times_telling_ || content_of(watched.input, place) == watched.input.blob)
        idle_.put(watched.input.blob, place, fingerprint_of(inodes_under(place)), command.copies_bytes_max);
    } catch (const std::runtime_error&) {
      continue;  // It is only copied again.
    }
  }
}

/// Removes what the run has added to a directory. False if it has changed anything else.
bool StagedCopies::restore(const Watched& watched, const Inodes& now) {
  for (const auto& [path, before] : watched.inodes) {
    const auto found = now.find(path);
    if (found == now.end()) return false;
    const struct stat& after = found->second;
    const auto identity = [](const struct stat& status) {
      return std::tuple(status.st_dev, status.st_ino, status.st_mode, status.st_uid, status.st_gid);
    };
    if (identity(before) != identity(after)) return false;
    if (S_ISDIR(after.st_mode)) {
      // Its times change with any file that is added, and so tell nothing.
      if (attributes_of(path) != watched.attributes.at(path)) return false;
      continue;
    }
    if (stamp_of(before) != stamp_of(after) || before.st_nlink != after.st_nlink) return false;
    // A warm process may have it, or one that the command passed it to.
    if (S_ISREG(after.st_mode) && may_be_open_for_writing(path)) return false;
  }
  if (now.size() == watched.inodes.size()) return true;
  for (const auto& [path, status] : now) {
    if (!watched.inodes.contains(path)) remove_tree(path);
  }
  return inodes_under(now.begin()->first).size() == watched.inodes.size();
}

void StagedCopies::give_up() {
  watched_.clear();
  idle_.remove_all();
}

}  // namespace artel
