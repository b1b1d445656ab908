#pragma once

#include <filesystem>
#include <optional>

#include "lib/task/import/remarks.hpp"

namespace artel::task_file {

/// Normal, with no closing '/': from the folder if it lies in there, or else absolute. Empty for the folder itself.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& path);

/// What is on disk in and around the DAG's folder, and how a task ships it. All of this throws InputError.
class DagFolder {
 public:
  /// `folder` is absolute.
  DagFolder(std::filesystem::path folder, const std::filesystem::path& task_file);

  const std::filesystem::path& path() const { return folder_; }
  bool is_directory(const std::string& path) const;

  /// Its spelling as a task's input, if it is on disk. `is_written` says that a subtask writes at or under this path.
  std::optional<std::string> shipped(const std::string& path, bool is_written, const Place& place);

  /// The files and directories that scripts get: all but hidden ones, the task, and the results of earlier runs.
  const std::vector<std::string>& entries_for_scripts(const Place& place);

  void make_links() const;

 private:
  void add_entries(const std::filesystem::path& folder, const Place& place);
  void count_entry(const std::filesystem::directory_entry& entry, const Place& place);

  std::filesystem::path folder_;
  std::filesystem::path task_folder_;
  std::filesystem::path task_name_;
  std::string links_folder_;
  std::map<std::filesystem::path, std::string> links_;  // By target.
  std::optional<std::vector<std::string>> entries_;
  std::size_t files_ = 0;
  std::uintmax_t bytes_ = 0;
};

}  // namespace artel::task_file
