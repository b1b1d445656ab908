#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string_view>

#include "lib/io/descriptor.hpp"
#include "lib/store/digest.hpp"

namespace artel {

/// A file that is written as it arrives, and is known by its digest beforehand. Calls block, and throw DiskFull or
/// Error.
class IncomingFile {
 public:
  struct Folders {
    std::filesystem::path partials;
    /// A file of more than a chunk is written here, if it is given. It stays if it is cut short, and goes on from
    /// there the next time.
    std::filesystem::path unfinished;
  };

  IncomingFile(const Blob& blob, const Folders& folders);
  IncomingFile(const IncomingFile&) = delete;
  IncomingFile& operator=(const IncomingFile&) = delete;
  ~IncomingFile();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return file_.get(); }
  /// It begins with what an earlier transfer left, which is never all.
  std::uint64_t size() const { return size_; }
  void write(std::string_view bytes);
  bool matches() const;

  /// Replaces `destination` in one step.
  void move_to(const std::filesystem::path& destination);
  /// The same, but it also stays among the unfinished, in case `destination` is thrown away.
  void link_to(const std::filesystem::path& destination);
  /// No later transfer goes on with it.
  void discard() { is_resumable_ = false; }

 private:
  bool take_up(const std::filesystem::path& path);

  Blob blob_;
  std::filesystem::path path_;
  Descriptor file_;
  Hasher hasher_;
  std::uint64_t size_ = 0;
  bool is_resumable_ = false;
  bool is_resumed_ = false;
};

/// Whether a cut transfer may have left a part of this file.
bool may_be_unfinished(const Blob& blob, const std::filesystem::path& unfinished);

/// Visits the unfinished files whose names have the prefix, if no transfer is writing them and none has for so long.
void for_each_abandoned(const std::filesystem::path& unfinished, std::chrono::seconds idle, std::string_view prefix,
                        const std::function<void(const std::filesystem::path&)>& visit);

}  // namespace artel
