#include "agent/host/run/scratch.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "lib/io/descriptor.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

/// Holds one folder open at a time and names each by its parent, so no limit on descriptors or path length applies.
class TreeRemover {
 public:
  explicit TreeRemover(dev_t device) : device_(device) {}

  /// Whether everything in the folder is gone.
  bool empty(const std::filesystem::path& folder, const struct stat& status) {
    if (!enter(AT_FDCWD, folder, status)) return false;
    while (levels_.size() > 1 || !levels_.back().subfolders.empty()) {
      if (!levels_.back().subfolders.empty()) {
        descend();
      } else if (!ascend()) {
        return false;
      }
    }
    return is_all_removed_;
  }

 private:
  struct Level {
    ino_t inode;
    std::vector<std::string> subfolders;  // The last is the one that the next level is in.
  };
  struct Closer {
    void operator()(DIR* folder) const { closedir(folder); }
  };

  int here() const { return dirfd(open_.get()); }

  bool move_to(int parent, const char* name) {
    Descriptor descriptor(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    DIR* folder = descriptor ? fdopendir(descriptor.get()) : nullptr;
    if (folder == nullptr) return false;
    descriptor.release();
    open_.reset(folder);
    return true;
  }

  /// Removes the folder's files, and notes its subfolders.
  bool enter(int parent, const std::string& name, const struct stat& status) {
    if (!S_ISDIR(status.st_mode) || status.st_dev != device_) return false;
    if ((status.st_mode & S_IRWXU) != S_IRWXU) fchmodat(parent, name.c_str(), S_IRWXU, 0);
    if (!move_to(parent, name.c_str())) return false;

    Level& level = levels_.emplace_back(Level{status.st_ino});
    while (const dirent* entry = readdir(open_.get())) {
      const std::string_view child = entry->d_name;
      if (child == "." || child == ".." || unlinkat(here(), entry->d_name, 0) == 0) continue;
      level.subfolders.emplace_back(child);
    }
    return true;
  }

  void descend() {
    const std::string name = levels_.back().subfolders.back();
    struct stat status{};
    if (unlinkat(here(), name.c_str(), AT_REMOVEDIR) != 0) {
      if (fstatat(here(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && enter(here(), name, status)) return;
      is_all_removed_ = false;
    }
    levels_.back().subfolders.pop_back();
  }

  /// Fails if the folder was moved meanwhile: its parent is then none of ours.
  bool ascend() {
    levels_.pop_back();
    Level& level = levels_.back();
    struct stat status{};
    if (!move_to(here(), "..") || fstat(here(), &status) != 0 || status.st_ino != level.inode) return false;
    if (unlinkat(here(), level.subfolders.back().c_str(), AT_REMOVEDIR) != 0) is_all_removed_ = false;
    level.subfolders.pop_back();
    return true;
  }

  dev_t device_;
  std::unique_ptr<DIR, Closer> open_;
  std::vector<Level> levels_;
  bool is_all_removed_ = true;
};

/// A folder that has grown stays large, and so slow, once emptied.
bool is_as_good_as(const struct stat& now, const struct stat& before) {
  constexpr off_t growth_bytes_max = off_t{16} * 1024;
  return now.st_dev == before.st_dev && now.st_ino == before.st_ino && now.st_mode == before.st_mode &&
         now.st_uid == before.st_uid && now.st_gid == before.st_gid && now.st_size <= before.st_size + growth_bytes_max;
}

bool has_same_times(const struct stat& now, const struct stat& before) {
  const auto times = [](const struct stat& status) {
    return std::tie(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  };
  return times(now) == times(before);
}

/// Times move in ticks, so only a folder that is dated back is sure to show the next change in them.
std::optional<struct stat> date_back(const std::filesystem::path& folder, struct stat status) {
  constexpr time_t seconds = 3;
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {status.st_ctime - seconds, 0}}};
  if (utimensat(AT_FDCWD, folder.c_str(), times.data(), 0) != 0 || lstat(folder.c_str(), &status) != 0)
    return std::nullopt;
  return status;
}

}  // namespace

void remove_tree(const std::filesystem::path& path) {
  struct stat status{};
  struct stat parent{};
  if (lstat(path.c_str(), &status) != 0 || stat(path.parent_path().c_str(), &parent) != 0) return;
  TreeRemover(parent.st_dev).empty(path, status);
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
}

std::filesystem::path tmp_of(const std::filesystem::path& scratch) {
  std::error_code absent;
  std::filesystem::path shared = std::filesystem::canonical(std::filesystem::temp_directory_path(absent), absent);
  if (access(shared.c_str(), W_OK | X_OK) != 0) shared = scratch.parent_path();
  return shared / ("artel-" + scratch.filename().native());
}

bool is_as_good_as_new(const std::filesystem::path& folder, const struct stat& when_new) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && is_as_good_as(status, when_new);
}

void remove_scratch(const std::filesystem::path& scratch) {
  for (const std::filesystem::path& folder : {scratch, warm_home_of(scratch), spares_of(scratch)}) {
    remove_tree(tmp_of(folder));
    remove_tree(folder);
  }
}

const std::filesystem::path& Scratch::take() {
  struct stat status{};
  // A cleaner of old files may have come by, and somebody else may have taken the name since.
  if (when_new_ && is_as_good_as_new(path_, *when_new_)) return path_;
  std::filesystem::create_directories(path_.parent_path());
  // What we could not remove, such as a mount or another user's files, must not reach the next command.
  while (mkdir(path_.c_str(), S_IRWXU) != 0) {
    if (errno != EEXIST) fail_to("make the folder", path_, errno);
    path_ = first_path_.string() + '.' + std::to_string(++abandoned_);
  }
  checked(lstat(path_.c_str(), &status), "look at the scratch folder");
  when_new_ = status;
  return path_;
}

void Scratch::clear() {
  if (!when_new_) return;
  struct stat status{};
  if (lstat(path_.c_str(), &status) == 0 && is_as_good_as(status, *when_new_)) {
    if (when_emptied_ && has_same_times(status, *when_emptied_)) return;
    if (TreeRemover(status.st_dev).empty(path_, status)) {
      when_emptied_ = date_back(path_, status);
      return;
    }
  }
  remove_tree(path_);
  when_new_.reset();
}

}  // namespace artel
