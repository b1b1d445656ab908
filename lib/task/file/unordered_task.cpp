#include "lib/task/file/unordered_task.hpp"

#include "lib/base/sort_unique.hpp"
#include "lib/task/file/limits.hpp"

namespace artel::task_file {

void Links::add(const Links& more) {
  files.insert(files.end(), more.files.begin(), more.files.end());
  after.insert(after.end(), more.after.begin(), more.after.end());
}

void Links::sort() {
  sort_unique(files);
  sort_unique(after);
}

void UnorderedTask::count_text(std::string_view text) {
  expanded_bytes += text.size();
  if (expanded_bytes > expanded_bytes_max) {
    refuse("the task's paths and loop values come to over {} MiB; shorten them", expanded_bytes_max / mebibyte);
  }
}

FileId UnorderedTask::add_file(File file) {
  if (task.files.size() == files_max) refuse("the task has over {} files; gather some into directories", files_max);
  count_text(file.path);
  return task.files.add(std::move(file));
}

}  // namespace artel::task_file
