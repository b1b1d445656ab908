#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/host/run/sandbox.hpp"
#include "lib/base/hash.hpp"

namespace artel {

/// A regular file, or all that a pattern matches, at one moment.
struct FileStatus {
  std::string path;
  Hash128 stamp;  // Changes with any write. Zero if nothing is there.
  std::uint64_t size = 0;
  bool is_stable = true;            // Its last write is long enough ago that another would change the stamp.
  std::vector<FileStatus> matches;  // Of very many, only the first.

  bool exists() const { return stamp != Hash128{}; }
};

/// What no later look will match.
Hash128 unique_hash();

/// Looks at the machine's files as a command would see them. It blocks, and keeps what it has read for as long as a
/// file's times show that to be true.
class FileProbe {
 public:
  explicit FileProbe(std::optional<Sandbox> sandbox) : sandbox_(std::move(sandbox)) {}

  /// Between two calls, a folder is listed once.
  void begin_scan();

  FileStatus stat_file(const std::string& path) const;
  bool can_read(const std::string& path) const;
  /// A file, or all the files in a directory and below it. It follows links.
  FileStatus stat_all(const std::string& path) const;
  /// A path that is no file may be a glob, or the stem of several files, as the index of an aligner is.
  FileStatus stat_matches(const std::string& path);
  std::optional<FileStatus> find_program(const std::string& name, const std::vector<std::string>& folders);

  /// For a large file, or very many, that is only the stamp.
  Hash128 content_of(const FileStatus& file);
  /// Whether its first bytes are all of a file that had this content.
  static bool starts_with(const FileStatus& file, std::uint64_t bytes, Hash128 content);

 private:
  struct Folder {
    Hash128 stamp;
    std::vector<std::string> names;  // Sorted.
    std::uint64_t scan = 0;
  };

  const std::vector<std::string>& names_in(const std::string& folder);
  void add_matches(const std::string& folder, std::string_view pattern, FileStatus& into, std::size_t& folders_left);

  std::optional<Sandbox> sandbox_;
  std::uint64_t scan_ = 0;
  std::unordered_map<std::string, Folder> folders_;
  std::map<Hash128, Hash128> contents_;  // By stamp and path.
};

}  // namespace artel
