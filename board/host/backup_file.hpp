#pragma once

#include <filesystem>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/net/crypto.hpp"
#include "lib/store/files.hpp"

// A backup is a board's stored files, and then a *copy*: a directory with its databases and the rest of its folder.
// docs/internals/formats.md has the layout. All of these block, and throw Error.
namespace artel {

struct ListedFile {
  Blob blob;
  bool is_needed = false;  // A task's record names it.
};

/// Adds to a copy of the databases the small files of the board's folder, and the list of what it stores.
void complete_backup_copy(const std::filesystem::path& copy, const std::filesystem::path& board_folder,
                          const std::vector<ListedFile>& files);
std::vector<ListedFile> files_listed_in(const std::filesystem::path& copy);

/// By its first bytes.
bool is_backup(const std::filesystem::path& file);

class BackupWriter {
 public:
  /// `partial` is where it is written until it is whole.
  BackupWriter(const std::filesystem::path& partial, const Key& pool_key);

  /// `stream` holds its bytes, as they were downloaded.
  void add(const Blob& blob, const std::filesystem::path& stream) { write('f', blob, stream); }
  /// It is on the disk when this returns.
  void finish(const Blob& copy, const std::filesystem::path& stream, const std::filesystem::path& destination);

 private:
  void write(char kind, const Blob& blob, const std::filesystem::path& stream);

  std::filesystem::path partial_;
  NewFile file_;
};

/// Verifies all that it reads. The folder must hold no board, and holds none until this has succeeded.
void restore_backup(const std::filesystem::path& backup, const std::filesystem::path& folder, const Key& pool_key);

}  // namespace artel
