#include "lib/task/file/disk.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/own_files.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_unreadable(std::string_view path, std::error_code error) {
  refuse("cannot read {}: {}; mend that, or leave it out", quote(path), error.message());
}

}  // namespace

Disk::Disk(const std::vector<std::string>& remembered) {
  const auto add = [&](const std::string& spelling) {
    const std::string_view path = without_slash(spelling);
    const bool is_new = seen_.emplace(path, spelling).second;
    if (is_new) remembered_children_[std::string(parent_of(path))].push_back(spelling);
    return is_new;
  };
  std::ranges::for_each(remembered, add);
  for (const std::string& spelling : remembered) {
    for (auto above = parent_of(without_slash(spelling)); !above.empty(); above = parent_of(above)) {
      const std::string folder = std::string(above) + '/';
      if (!add(folder)) break;
      take_apart(folder);
    }
  }
  for (auto& folder : remembered_children_) std::ranges::sort(folder.second);
}

const std::optional<std::string>& Disk::find(std::string_view path) {
  path = without_slash(path);
  const auto known = seen_.find(path);
  return (known != seen_.end() ? known : seen_.emplace(path, look_at(path)).first)->second;
}

std::optional<std::string> Disk::look_at(std::string_view path) const {
  if (!folder_) return std::nullopt;
  const fs::path full = *folder_ / path;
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
  if (!folder_) {
    const auto children = remembered_children_.find(folder);
    return children == remembered_children_.end() ? std::vector<std::string>() : children->second;
  }
  std::vector<std::string> spellings;
  std::error_code error;
  for (fs::directory_iterator entry(*folder_ / folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;  // `find` reports on a broken link, if it is ever wanted.
    const fs::path name = entry->path().filename();
    std::string spelling = (folder / name).string() + (entry->is_directory(ignored) ? "/" : "");
    const Visibility visibility = visibility_ ? visibility_(spelling) : Visibility::shown;
    if (is_artels_own(name.native()) || visibility == Visibility::hidden) continue;
    if (visibility == Visibility::partly_hidden) apart_.insert(spelling);
    spellings.push_back(std::move(spelling));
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

bool Disk::can_list(std::string_view folder) const {
  return !folder_ || ::access((*folder_ / folder).c_str(), R_OK | X_OK) == 0;
}

void Disk::refuse_cycle(std::string_view folder) const {
  std::error_code ignored;
  if (!folder_ || !fs::is_symlink(*folder_ / folder, ignored)) return;
  for (std::string_view above = folder; !above.empty();) {
    above = parent_of(above);
    if (!fs::equivalent(*folder_ / folder, *folder_ / above, ignored)) continue;
    refuse("{} is a link to a folder that holds it, so a glob would go round in circles; remove it, or narrow the glob",
           quote(folder));
  }
}

std::vector<std::string> Disk::found() const {
  std::vector<std::string> spellings;
  for (const auto& [path, spelling] : seen_) {
    if (spelling && !is_taken_apart(*spelling)) spellings.push_back(*spelling);
  }
  std::ranges::sort(spellings);
  return spellings;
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
