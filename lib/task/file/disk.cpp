#include "lib/task/file/disk.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_unreadable(std::string_view path, std::error_code error) {
  refuse("cannot read {}: {}; mend that, or leave it out", quote(path), error.message());
}

}  // namespace

const std::optional<std::string>& Disk::find(std::string_view path) {
  path = without_slash(path);
  const auto known = seen_.find(path);
  return (known != seen_.end() ? known : seen_.emplace(path, look_at(path)).first)->second;
}

std::optional<std::string> Disk::look_at(std::string_view path) const {
  const fs::path full = folder_ / path;
  std::error_code error;
  const fs::file_type type = fs::status(full, error).type();
  if (type == fs::file_type::not_found) {
    if (fs::is_symlink(full, error)) refuse("{} is a link to nothing; mend or remove it", quote(path));
    return std::nullopt;
  }
  if (error) refuse_unreadable(path, error);
  if (type != fs::file_type::regular && type != fs::file_type::directory) {
    refuse("{} is neither a file nor a directory; save its content in a file", quote(path));
  }
  if (::access(full.c_str(), R_OK) != 0) refuse_unreadable(path, {errno, std::generic_category()});
  std::string spelling = std::string(path) + (type == fs::file_type::directory ? "/" : "");
  if (!is_safe_path(spelling)) refuse("the path {} is over {} bytes; shorten it", quote(path), path_bytes_max);
  return spelling;
}

std::vector<std::string> Disk::list(std::string_view folder) const {
  std::vector<std::string> spellings;
  std::error_code error;
  for (fs::directory_iterator entry(folder_ / folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;  // `find` reports on a broken link, if it is ever wanted.
    const fs::path path = folder / entry->path().filename();
    spellings.push_back(path.string() + (entry->is_directory(ignored) ? "/" : ""));
    if (spellings.size() > files_max) {
      refuse("the folder {} holds over {} files; ship it as one directory", quote(folder), files_max);
    }
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
    refuse_unreadable(folder, error);
  }
  std::ranges::sort(spellings);
  return spellings;
}

bool Disk::can_list(std::string_view folder) const { return ::access((folder_ / folder).c_str(), R_OK | X_OK) == 0; }

}  // namespace artel::task_file
