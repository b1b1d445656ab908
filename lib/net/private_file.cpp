#include "lib/net/private_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/log.hpp"
#include "lib/net/crypto.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

bool write_and_sync(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count < 0) return false;
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  return ::fsync(descriptor) == 0;
}

[[noreturn]] void give_up_writing(const fs::path& file, const fs::path& partial) {
  const int code = errno;
  ::unlink(partial.c_str());
  refuse_file("write", file, code);
}

void write_new_file(const fs::path& file, std::string_view text) {
  const Descriptor descriptor(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!descriptor) refuse_file("create", file, errno);
  if (!write_and_sync(descriptor.get(), text)) give_up_writing(file, file);
}

/// Or a power cut could undo a revocation. Some file systems cannot sync a folder, and say so with EINVAL.
void sync_name_of(const fs::path& file) {
  const Descriptor folder(::open(fs::absolute(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder && ::fsync(folder.get()) < 0 && errno != EINVAL) refuse_file("write", file, errno);
}

}  // namespace

void refuse_file(std::string_view action, const fs::path& file, int code) {
  throw InputError(
      fmt::format("cannot {} '{}': {}", action, printable(file.native()), std::generic_category().message(code)));
}

void create_private_file(const fs::path& file, std::string_view text) {
  write_new_file(file, text);
  sync_name_of(file);
}

void replace_private_file(const fs::path& file, std::string_view text) {
  const fs::path partial = fmt::format("{}.{:016x}", file.native(), random_number());
  write_new_file(partial, text);
  if (::rename(partial.c_str(), file.c_str()) < 0) give_up_writing(file, partial);
  sync_name_of(file);
}

std::string read_start_of(const fs::path& file, std::size_t bytes_max, std::string_view action) {
  const Descriptor descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) refuse_file(action, file, errno);
  std::string text;
  std::array<char, 4096> piece{};
  while (text.size() < bytes_max) {
    const ssize_t count = ::read(descriptor.get(), piece.data(), std::min(piece.size(), bytes_max - text.size()));
    if (count < 0) refuse_file(action, file, errno);
    if (count == 0) break;
    text.append(piece.data(), static_cast<std::size_t>(count));
  }
  return text;
}

void make_private(const fs::path& path) {
  std::error_code error;
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, error);
  if (!error) return;
  log(LogLevel::warning,
      fmt::format("cannot close '{}' to other users: {}", printable(path.native()), error.message()));
}

void warn_if_exposed(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) < 0 || (status.st_mode & (S_IRWXG | S_IRWXO)) == 0) return;
  log(LogLevel::warning, fmt::format("'{}' holds a secret key and is open to other users (mode {:o}); chmod it to 600",
                                     file.native(), status.st_mode & ACCESSPERMS));
}

}  // namespace artel
