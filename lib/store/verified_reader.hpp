#pragma once

#include <filesystem>
#include <string_view>

#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {

/// Throws BlobMissing if the file is absent.
FileReader open_blob(const std::filesystem::path& path);

/// Reads a file that should have a certain digest. Throws BlobMissing if it is absent, and BlobDamaged in place of its
/// last piece if it has another.
class VerifiedReader {
 public:
  /// A store's damaged file is removed, a user's never.
  enum class Owner : std::uint8_t { store, user };

  VerifiedReader(const std::filesystem::path& path, const Digest& digest, Owner owner);

  std::uint64_t size() const { return reader_.size(); }
  bool is_verified() const { return verified_; }
  /// Valid until the next call. Empty at the end.
  std::string_view next();
  /// In place of all calls to `next`. The copy is a clone where the file system can make one. `checkpoint` is called
  /// often, and may throw. A failure leaves no file.
  void copy_to(const std::filesystem::path& file, bool executable, const std::function<void()>& checkpoint);

 private:
  [[noreturn]] void condemn() const;

  std::filesystem::path path_;
  Digest digest_;
  Owner owner_;
  FileReader reader_;
  Hasher hasher_;
  bool verified_ = false;
};

}  // namespace artel
