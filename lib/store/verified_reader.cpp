#include "lib/store/verified_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "lib/base/text.hpp"

namespace artel {

FileReader open_blob(const std::filesystem::path& path) {
  try {
    return FileReader(path);
  } catch (const FileError& error) {
    if (error.code() == ENOENT) throw BlobMissing(error.what());
    throw;
  }
}

VerifiedReader::VerifiedReader(const std::filesystem::path& path, const Digest& digest, Owner owner)
    : path_(path), digest_(digest), owner_(owner), reader_(open_blob(path)) {}

std::string_view VerifiedReader::next() {
  if (verified_) return {};
  std::string_view piece;
  try {
    piece = reader_.next();
  } catch (const FileError& error) {
    if (error.code() == EIO) condemn();
    throw;
  }
  hasher_.add(piece);
  if (reader_.at_end() && hasher_.digest() != digest_) condemn();
  verified_ = reader_.at_end();
  return piece;
}

void VerifiedReader::copy_to(const std::filesystem::path& file, bool executable,
                             const std::function<void()>& checkpoint) {
  NewFile copy(file, executable);
  if (size() > piece_bytes_max && copy.clone(reader_.descriptor())) {
    verified_ = digest_of(FileReader(file), [&checkpoint](std::uint64_t) { checkpoint(); }) == digest_;
    if (!verified_) condemn();
  }
  for (; !verified_; checkpoint()) copy.write(next());
  copy.keep();
}

void VerifiedReader::condemn() const {
  const std::string name = printable(path_.native());
  if (owner_ == Owner::user) throw BlobDamaged(fmt::format("'{}' changed while it was being sent", name));
  ::unlink(path_.c_str());
  throw BlobDamaged(fmt::format("'{}' was damaged, and has been removed", name));
}

}  // namespace artel
