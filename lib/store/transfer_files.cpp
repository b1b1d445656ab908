#include "lib/store/transfer_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace artel {
namespace {

/// About ten milliseconds of hashing.
constexpr int pieces_per_slice = 64;
/// A spare is made only where the file would fit this many times.
constexpr std::uint64_t ample_room_factor = 4;

std::optional<std::string> try_to_read(const FileReader& reader, std::uint64_t offset, std::size_t count) {
  try {
    return reader.read_at(offset, count);
  } catch (const FileError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> WholeFileOnDisk::read(std::uint64_t offset, std::size_t count) const {
  return try_to_read(*reader_, offset, count);
}

std::optional<std::string> WholeFileOnDisk::verify_slice() {
  std::string loss;
  try {
    if (!verifier_) verifier_.emplace(path_, blob_.digest, owner_);
    for (int piece = 0; piece < pieces_per_slice && !verifier_->is_verified(); ++piece) verifier_->next();
    if (!verifier_->is_verified()) return std::nullopt;
  } catch (const BlobMissing& missing) {
    loss = missing.what();
  }
  verifier_.reset();
  return loss;
}

bool WholeFileOnDisk::renew() {
  std::error_code gone;
  if (std::filesystem::file_size(path_, gone) != blob_.size) return false;
  ::utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return true;
}

void WholeFileOnDisk::close() {
  reader_.reset();
  verifier_.reset();
}

void PartialFileOnDisk::make_room() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(paths_.folder, error);
  if (error || space.capacity == 0) return;
  if (space.free < blob.size - size()) {
    drop();
    fail_to("write in", paths_.folder, ENOSPC);
  }
  if (terms.with_spare && !file_ && space.available / ample_room_factor >= blob.size) {
    try_on_spare([this] { spare_.emplace(partial_in(paths_.folder), blob.executable); });
  }
}

std::optional<std::string> PartialFileOnDisk::read(std::uint64_t offset, std::size_t count) const {
  return try_to_read(*reader_, offset, count);
}

void PartialFileOnDisk::remove_spare() { ::unlink(paths_.spare.c_str()); }

void PartialFileOnDisk::write(std::string_view bytes) {
  if (!file_) {
    const std::filesystem::path path = partial_in(paths_.folder);
    file_.emplace(path, !is_for_store_ && blob.executable);
    if (is_passed_on()) reader_.emplace(path);
  }
  file_->write(bytes);
  hasher_.add(bytes);  // Quicker for the write having fetched them into the cache.
  if (spare_) try_on_spare([&] { spare_->write(bytes); });
}

bool PartialFileOnDisk::keep() {
  if (hasher_.digest() != blob.digest) return false;
  // A copy that came in meanwhile may have been synced already, which this one has not.
  std::error_code ignored;
  const bool is_there = is_for_store_ && std::filesystem::exists(paths_.destination, ignored);
  if (!is_there) file_->keep_as(paths_.destination);
  if (spare_) try_on_spare([this] { spare_->keep_as(paths_.spare); });
  return true;
}

void PartialFileOnDisk::close() {
  file_.reset();
  spare_.reset();
}

/// Without a spare, the file is only copied later.
void PartialFileOnDisk::try_on_spare(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error&) {
    spare_.reset();
  }
}

}  // namespace artel
