#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "lib/io/descriptor.hpp"
#include "lib/transfer/errors.hpp"

// Files read and written in pieces, for the rest of this folder.
namespace artel {

inline constexpr std::size_t piece_bytes_max = std::size_t{64} * 1024;

/// A system call on a file failed, and not for want of room.
class FileError : public Error {
 public:
  FileError(const std::string& text, int code) : Error(text), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

/// Throws DiskFull or FileError, as the errno value `code` has it: "cannot <action> '<path>': <cause>".
[[noreturn]] void fail_to(std::string_view action, const std::filesystem::path& path, int code);

/// Throws Error for a directory, pipe, socket or device.
void require_regular_file(std::string_view path, const struct stat& status);

/// Reads a regular file, up to the size that it had when it was opened.
class FileReader {
 public:
  explicit FileReader(std::filesystem::path path);

  std::uint64_t size() const { return size_; }
  bool executable() const { return executable_; }
  /// Whether the path is a symbolic link, or one of several hard links.
  bool is_linked() const { return linked_; }
  bool at_end() const { return offset_ == size_; }
  int descriptor() const { return file_.get(); }

  /// Valid until the next call. Empty at the end.
  std::string_view next();
  /// Exactly so many bytes, even beyond `size`. Safe from several threads at once.
  std::string read_at(std::uint64_t offset, std::size_t count) const;

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  bool executable_ = false;
  bool linked_ = false;
  std::string piece_;
};

/// All of them. The path is for the error.
void write_to(int file, std::string_view bytes, const std::filesystem::path& path);

/// Of a file or a folder, with `fsync` or `syncfs`.
void sync_with(int (*sync)(int), const std::filesystem::path& path);

/// Makes a file that does not exist yet, and removes it again unless it is kept.
class NewFile {
 public:
  NewFile(std::filesystem::path path, bool executable);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void write(std::string_view bytes) { write_to(file_.get(), bytes, path_); }
  /// Makes it share the blocks of that file until either is written. False where the file system cannot.
  bool clone(int source);
  void keep();
  /// Replaces `destination` in one step.
  void keep_as(const std::filesystem::path& destination);

 private:
  void close();

  std::filesystem::path path_;
  Descriptor file_;
  bool kept_ = false;
};

/// Some process has it so. That is also the answer of NFS, where nobody can tell.
bool may_be_open_for_writing(const std::filesystem::path& file);
bool may_be_open(const std::filesystem::path& file);

void for_each_name(const std::filesystem::path& folder, const std::function<void(const std::string&)>& visit);

/// By the clock of its file system.
timespec modification_time(const std::filesystem::path& path);
/// Of a file, or of a directory and all that is in it. It follows no link.
void set_modification_times(const std::filesystem::path& path, timespec time);

/// A name in the folder that nobody else will pick.
std::filesystem::path partial_in(const std::filesystem::path& folder);

}  // namespace artel
