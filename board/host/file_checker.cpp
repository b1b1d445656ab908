#include "board/host/file_checker.hpp"

#include <cerrno>

#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

/// Forgetting one costs only another read of its file.
constexpr std::size_t stamps_max = 100'000;

}  // namespace

void FileChecker::note_verified(const Digest& digest) {
  if (verified_.size() == stamps_max) verified_.clear();
  if (const std::optional<Stamp> stamp = stamp_of(digest)) verified_[digest] = *stamp;
}

bool FileChecker::is_intact(const Digest& digest) {
  const std::optional<Stamp> stamp = stamp_of(digest);
  if (!stamp) return false;
  if (const auto known = verified_.find(digest); known != verified_.end() && known->second == stamp) return true;
  try {
    if (digest_of(FileReader(store_.path_of(digest)), [] {}) == digest) {
      note_verified(digest);
      return true;
    }
  } catch (const FileError& error) {
    if (error.code() != EIO && error.code() != ENOENT) throw;
  }
  store_.remove(digest);
  return false;
}

std::optional<FileChecker::Stamp> FileChecker::stamp_of(const Digest& digest) const {
  const std::filesystem::path path = store_.path_of(digest);
  std::error_code no_size;
  std::error_code no_time;
  const Stamp stamp{std::filesystem::file_size(path, no_size), std::filesystem::last_write_time(path, no_time)};
  return no_size || no_time ? std::nullopt : std::optional(stamp);
}

}  // namespace artel
