#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "lib/task/task.hpp"

namespace artel {

/// A file, a link or an empty directory that Artel has written into a folder of the user's.
struct DeliveredFile {
  Digest digest;  // Of its bytes, or of a link's target.
  std::uint64_t size = 0;
  TaskId task{};   // The last whose results it lay among.
  Digest command;  // Of the `run` that made it.
};

/// The digest and the size of what is at this path now. Throws Error if it cannot be read.
DeliveredFile describe_delivered(const std::filesystem::path& path);

/// What Artel has delivered into one folder, as kept in a file there. docs/internals/formats.md has the layout.
class DeliveryRecord {
 public:
  static constexpr std::string_view file_name = ".artel-delivered";

  /// Empty if the folder has none. Throws InputError if a newer release wrote it.
  explicit DeliveryRecord(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  /// Whether what lies at this path is still as it was delivered. Anything else is the user's.
  bool is_untouched(const std::string& path) const;
  /// The paths that earlier versions of this task left: those that one of its commands made, and those that came along
  /// with one of its outputs. Names would not tell, since so many tasks are called `task`.
  std::set<std::string> left_by(const Task& task) const;

  /// In one step, by way of a new file at `partial`.
  void save(const std::filesystem::path& partial) const;

  /// By path. While a file is being replaced, both its contents are here.
  std::multimap<std::string, DeliveredFile> files;

 private:
  std::filesystem::path folder_;
};

}  // namespace artel
