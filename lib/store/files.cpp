#include "lib/store/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "lib/base/text.hpp"
#include "lib/net/crypto.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

bool is_denied_lease(const fs::path& path, int lease) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file && ::fcntl(file.get(), F_SETLEASE, lease) < 0 && errno == EAGAIN;
}

}  // namespace

void fail_to(std::string_view action, const fs::path& path, int code) {
  const std::string text =
      fmt::format("cannot {} '{}': {}", action, printable(path.native()), std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT) throw DiskFull(text);
  throw FileError(text, code);
}

void require_regular_file(std::string_view path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) fail_to("read", path, EISDIR);
  if (!S_ISREG(status.st_mode))
    throw Error(fmt::format("cannot read '{}': it is a pipe or device, not a file", printable(path)));
}

FileReader::FileReader(fs::path path) : path_(std::move(path)) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;  // Opening a pipe must not wait for a writer.
  int opened = ::open(path_.c_str(), flags | O_NOFOLLOW);
  linked_ = opened < 0 && errno == ELOOP;
  if (linked_) opened = ::open(path_.c_str(), flags);
  file_ = Descriptor(opened);

  struct stat status = {};
  if (!file_ || ::fstat(file_.get(), &status) < 0) fail_to("read", path_, errno);
  require_regular_file(path_.native(), status);
  size_ = static_cast<std::uint64_t>(status.st_size);
  executable_ = (status.st_mode & S_IXUSR) != 0;
  linked_ = linked_ || status.st_nlink > 1;
}

std::string_view FileReader::next() {
  piece_ = read_at(offset_, std::min<std::uint64_t>(piece_bytes_max, size_ - offset_));
  offset_ += piece_.size();
  return piece_;
}

std::string FileReader::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t got = ::pread(file_.get(), &bytes[filled], count - filled, static_cast<off_t>(offset + filled));
    if (got < 0) fail_to("read", path_, errno);
    if (got == 0) throw FileError(fmt::format("'{}' shrank while it was read", printable(path_.native())), EIO);
    filled += static_cast<std::size_t>(got);
  }
  return bytes;
}

void sync_with(int (*sync)(int), const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || sync(file.get()) < 0) fail_to("sync", path, errno);
}

NewFile::NewFile(fs::path path, bool executable)
    : path_(std::move(path)),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666)) {
  if (!file_) fail_to("create", path_, errno);
}

NewFile::~NewFile() {
  if (!kept_) ::unlink(path_.c_str());
}

bool NewFile::clone(int source) { return ::ioctl(file_.get(), FICLONE, source) == 0; }

void write_to(int file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count < 0) fail_to("write", path, errno);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void NewFile::close() {
  // A network file system may report a full disk only now.
  if (::close(file_.release()) < 0) fail_to("write", path_, errno);
}

void NewFile::keep() {
  close();
  kept_ = true;
}

void NewFile::keep_as(const fs::path& destination) {
  close();
  if (::rename(path_.c_str(), destination.c_str()) < 0) fail_to("write", destination, errno);
  kept_ = true;
}

bool may_be_open_for_writing(const fs::path& file) { return is_denied_lease(file, F_RDLCK); }

bool may_be_open(const fs::path& file) { return is_denied_lease(file, F_WRLCK); }

void for_each_name(const fs::path& folder, const std::function<void(const std::string&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    visit(entry->path().filename());
  }
  if (error) fail_to("read the folder", folder, error.value());
}

timespec modification_time(const fs::path& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) < 0) fail_to("look at", path, errno);
  return status.st_mtim;
}

void set_modification_times(const fs::path& path, timespec time) {
  const std::array<timespec, 2> times{time, time};
  // It may fail on a share that gives every file one owner, and the file is no less good for that.
  const auto set = [&](const fs::path& each) {
    ::utimensat(AT_FDCWD, each.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  };
  set(path);
  if (!fs::is_directory(fs::symlink_status(path))) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) set(entry.path());
}

fs::path partial_in(const fs::path& folder) { return folder / fmt::format(".artel-{:016x}.part", random_number()); }

}  // namespace artel
