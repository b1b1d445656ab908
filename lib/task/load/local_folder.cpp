#include "lib/task/load/local_folder.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/load/own_files.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_unreadable(std::string_view path, std::error_code error) {
  refuse("cannot read {}: {}; mend that, or leave it out", quote(path), error.message());
}

}  // namespace

std::optional<std::string> LocalFolder::find(std::string_view path) const {
  const fs::path full = root_ / path;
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

std::vector<std::string> LocalFolder::list(std::string_view folder) const {
  std::vector<std::string> spellings;
  std::error_code error;
  for (fs::directory_iterator entry(root_ / folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;  // `find` reports on a broken link, if it is ever wanted.
    const fs::path name = entry->path().filename();
    if (is_artels_own(name.native())) continue;
    spellings.push_back((folder / name).string() + (entry->is_directory(ignored) ? "/" : ""));
    if (spellings.size() > files_max) {
      refuse("the folder {} holds over {} files; ship it as one directory", quote(folder), files_max);
    }
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
    refuse_unreadable(folder, error);
  }
  return spellings;
}

bool LocalFolder::can_list(std::string_view folder) const {
  return ::access((root_ / folder).c_str(), R_OK | X_OK) == 0;
}

void LocalFolder::refuse_cycle(std::string_view folder) const {
  std::error_code ignored;
  if (!fs::is_symlink(root_ / folder, ignored)) return;
  for (std::string_view above = folder; !above.empty();) {
    above = parent_of(above);
    if (!fs::equivalent(root_ / folder, root_ / above, ignored)) continue;
    refuse("{} is a link to a folder that holds it, so a glob would go round in circles; remove it, or narrow the glob",
           quote(folder));
  }
}

std::string read_whole(const fs::path& path, std::string_view advice) {
  // In pieces, since a pipe has no size to ask for.
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::string piece(mebibyte / 16, '\0');
  while (file) {
    file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    bytes.append(piece, 0, static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > file_bytes_max) {
      refuse("{} is over {} MiB; use loops over ranges or patterns", quote(path.filename().string()),
             file_bytes_max / mebibyte);
    }
  }
  if (!file.eof()) refuse("{}; {}", std::generic_category().message(errno), advice);
  return bytes;
}

}  // namespace artel::task_file
