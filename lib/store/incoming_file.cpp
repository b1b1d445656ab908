#include "lib/store/incoming_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "lib/store/file_stamp.hpp"
#include "lib/store/files.hpp"
#include "lib/transfer/messages.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

mode_t mode_for(const Blob& blob) { return blob.executable ? 0777 : 0666; }

fs::path unfinished_path(const Blob& blob, const fs::path& folder) {
  return folder / (to_string(blob.digest) + (blob.executable ? ".part-x" : ".part"));
}

}  // namespace

bool may_be_unfinished(const Blob& blob, const fs::path& unfinished) {
  return blob.size > bulk::chunk_bytes && ::access(unfinished_path(blob, unfinished).c_str(), F_OK) == 0;
}

IncomingFile::IncomingFile(const Blob& blob, const Folders& folders) : blob_(blob) {
  is_resumable_ = blob.size > bulk::chunk_bytes && !folders.unfinished.empty() &&
                  take_up(unfinished_path(blob, folders.unfinished));
  if (is_resumable_) return;
  path_ = partial_in(folders.partials);
  file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode_for(blob)));
  if (!file_) fail_to("create", path_, errno);
}

/// False if another transfer is writing it, or has put it to use.
bool IncomingFile::take_up(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode_for(blob_)));
  struct stat opened{};
  struct stat named{};
  if (!file || ::flock(file.get(), LOCK_EX | LOCK_NB) < 0 || ::fstat(file.get(), &opened) < 0 ||
      ::lstat(path.c_str(), &named) < 0)
    return false;
  if (opened.st_ino != named.st_ino || opened.st_nlink != 1 || opened.st_uid != ::geteuid()) return false;
  const auto size = std::min(opened.st_size, static_cast<off_t>(blob_.size - 1));
  // Even to truncate an empty file would have ext4 write it out as it is closed.
  if ((size < opened.st_size && ::ftruncate(file.get(), size) < 0) || ::lseek(file.get(), size, SEEK_SET) < 0)
    return false;
  size_ = static_cast<std::uint64_t>(size);
  is_resumed_ = size > 0;
  path_ = path;
  file_ = std::move(file);
  return true;
}

IncomingFile::~IncomingFile() {
  if (!path_.empty() && (!is_resumable_ || size_ == 0)) ::unlink(path_.c_str());
}

void IncomingFile::write(std::string_view bytes) {
  const bool was_resumable = std::exchange(is_resumable_, false);  // A full disk needs the room more.
  write_to(file_.get(), bytes, path_);
  is_resumable_ = was_resumable;
  size_ += bytes.size();
  if (!is_resumed_) hasher_.add(bytes);  // Quicker for the write having fetched them into the cache.
}

bool IncomingFile::matches() const {
  // A network file system may report a full disk only as a descriptor is closed.
  if (::close(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) < 0) fail_to("write", path_, errno);
  return (is_resumed_ ? digest_of(FileReader(path_)) : hasher_.digest()) == blob_.digest;
}

void IncomingFile::move_to(const fs::path& destination) {
  if (::rename(path_.c_str(), destination.c_str()) < 0) fail_to("write", destination, errno);
  path_.clear();
}

void IncomingFile::link_to(const fs::path& destination) {
  if (!is_resumable_ || ::link(path_.c_str(), destination.c_str()) < 0) move_to(destination);
}

void for_each_abandoned(const fs::path& unfinished, std::chrono::seconds idle, std::string_view prefix,
                        const std::function<void(const fs::path&)>& visit) {
  for_each_name(unfinished, [&](const std::string& name) {
    if (!name.starts_with(prefix)) return;
    const Descriptor file(::open((unfinished / name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) < 0) return;
    const bool is_old = idle.count() == 0 || to_file_time(status.st_mtim) + idle < std::chrono::system_clock::now();
    if (is_old && (::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)) visit(unfinished / name);
  });
}

}  // namespace artel
