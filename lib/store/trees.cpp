#include "lib/store/trees.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "lib/base/text.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/verified_reader.hpp"

namespace artel {

namespace fs = std::filesystem;

Trees::Trees(const fs::path& store) : trees_(store / "trees"), shared_(store / "shared"), partials_(store / "drafts") {}

fs::path Trees::folder_of(const Digest& tree) const { return trees_ / to_string(tree); }

TreeReader Trees::open(const Digest& tree) const {
  const FileReader file = open_blob(index_path_of(tree));
  std::string bytes = file.read_at(0, std::min(file.size(), index_bytes_max));
  if (digest_of_tree(bytes) != tree) {
    remove(tree);
    throw BlobDamaged(fmt::format("'{}' was damaged, and has been removed", printable(folder_of(tree).native())));
  }
  const auto index = std::make_shared<const TreeIndex>(std::move(bytes));
  return {index, [index, folder = folder_of(tree)](std::size_t number) {
            return folder / to_string(index->files[number].blob.digest);
          }};
}

void Trees::remove(const Digest& tree) const {
  const fs::path aside = partial_in(partials_);
  if (::rename(folder_of(tree).c_str(), aside.c_str()) == 0) return remove_folder(aside);
  if (errno == ENOENT) return;
  // On a full disk even a new name may find no room. Without its index, it is no tree.
  if (::unlink(index_path_of(tree).c_str()) < 0 && errno != ENOENT) fail_to("remove", folder_of(tree), errno);
  remove_folder(folder_of(tree));
}

void Trees::remove_for_damage(const Digest& tree, const Digest& file) const {
  ::unlink((shared_ / to_string(file)).c_str());
  remove(tree);
}

void Trees::remove_folder(const fs::path& folder) const {
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    ::unlink(entry->path().c_str());
    const fs::path shared = shared_ / entry->path().filename();
    if (struct stat status{}; ::stat(shared.c_str(), &status) == 0 && status.st_nlink == 1) ::unlink(shared.c_str());
  }
  fs::remove_all(folder, ignored);
}

PartialTree::PartialTree(Trees trees, fs::path folder) : trees_(std::move(trees)), folder_(std::move(folder)) {
  if (::mkdir(folder_.c_str(), 0777) < 0) fail_to("make the folder", folder_, errno);
  lock_ = Descriptor(::open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(lock_.get(), LOCK_EX | LOCK_NB);
}

PartialTree::~PartialTree() {
  if (is_ours_) trees_.remove_folder(folder_);
}

fs::path PartialTree::path_of(const Digest& file) const { return folder_ / to_string(file); }

bool PartialTree::borrow(const Blob& file) const {
  const fs::path own = path_of(file.digest);
  const fs::path shared = trees_.shared() / own.filename();
  if (::link(shared.c_str(), own.c_str()) < 0) return ::access(own.c_str(), F_OK) == 0;
  // The size counts too, since an index may come from a stranger.
  std::error_code ignored;
  const bool is_intact = is_intact_file(own, file.digest);
  if (is_intact && fs::file_size(own, ignored) == file.size) return true;
  if (!is_intact) ::unlink(shared.c_str());
  ::unlink(own.c_str());
  return false;
}

void PartialTree::share(const Digest& file) const {
  const fs::path own = path_of(file);
  set_mark(own, file, Mark::verified);
  // Where it fails, the next tree only has a copy of its own.
  [[maybe_unused]] const int linked = ::link(own.c_str(), (trees_.shared() / own.filename()).c_str());
}

void PartialTree::keep(const TreeIndex& index) {
  const Digest& tree = index.blob.digest;
  NewFile file(folder_ / "index", false);
  file.write(index.bytes);
  file.keep();
  set_mark(folder_ / "index", tree, Mark::verified);
  const fs::path place = trees_.folder_of(tree);
  // A copy that is there may have been synced already, which this one has not.
  if (mark_on(trees_.index_path_of(tree), tree) != Mark::none) return;
  trees_.remove(tree);
  is_ours_ = ::rename(folder_.c_str(), place.c_str()) < 0;
  if (is_ours_ && errno != ENOTEMPTY && errno != EEXIST) fail_to("write", place, errno);
}

bool is_intact_file(const fs::path& path, const Digest& digest) try {
  struct stat status{};
  if (::stat(path.c_str(), &status) < 0) return false;
  if (mark_in(status, digest) != Mark::none) return true;
  if (digest_of(FileReader(path)) != digest) return false;
  set_mark(path, digest, Mark::verified, to_file_time(status.st_mtim));
  return true;
} catch (const FileError& error) {
  if (error.code() != EIO && error.code() != ENOENT) throw;
  return false;
}

}  // namespace artel
