#include "agent/host/probe/files.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "agent/host/probe/system_files.hpp"
#include "lib/net/crypto.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/file_stamp.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t hashed_bytes_max = std::uint64_t{64} << 20U;
constexpr std::size_t hashed_matches_max = 32;
/// Of the folder itself: some thousands of names. Each of many runs would list a larger one again as it grows.
constexpr off_t matched_folder_bytes_max = off_t{256} * 1024;
constexpr std::size_t matched_folders_max = 1000;
/// Some file systems keep times in steps of two seconds.
constexpr time_t timestamp_step_seconds = 3;
constexpr std::size_t remembered_max = 100'000;

bool has_stable_times(const struct stat& status) { return time(nullptr) - status.st_ctime >= timestamp_step_seconds; }

void add_match(FileStatus& all, FileStatus match) {
  all.stamp += hash_in(match.stamp, match.path);
  all.size += match.size;
  all.is_stable = all.is_stable && match.is_stable;
  if (all.matches.size() <= hashed_matches_max) all.matches.push_back(std::move(match));
}

/// Visits all below a directory, through links, while `visit` gives true. False if it did not reach the end.
bool walk(const std::string& directory, const auto& visit) {
  std::set<std::pair<dev_t, ino_t>> entered;
  const auto enter = [&entered](const fs::path& folder) {
    struct stat status{};
    return stat(folder.c_str(), &status) == 0 && entered.emplace(status.st_dev, status.st_ino).second;
  };
  enter(directory);
  std::error_code error;
  const auto options = fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(directory, options, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!visit(*entry)) return false;
    if (std::error_code ignored; entry->is_directory(ignored) && !enter(entry->path()))
      entry.disable_recursion_pending();
  }
  return !error;
}

Hash128 hash_of(const Digest& digest, bool executable) {
  return Hash128{digest.word(0), digest.word(1)} + (executable ? 1U : 0U);
}

}  // namespace

Hash128 unique_hash() { return {random_number(), random_number()}; }

void FileProbe::begin_scan() {
  ++scan_;
  if (folders_.size() > remembered_max) folders_.clear();
}

FileStatus FileProbe::stat_file(const std::string& path) const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || (sandbox_ && !shows(*sandbox_, path)))
    return {path};
  return {path, stamp_of(status), static_cast<std::uint64_t>(status.st_size), has_stable_times(status)};
}

bool FileProbe::can_read(const std::string& path) const {
  if (access(path.c_str(), R_OK) != 0) return false;
  if (!sandbox_) return true;
  // A command would take a link to what the sandbox hides for a broken one, and might pass over it in silence.
  bool is_all_shown = shows(*sandbox_, path);
  walk(path, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_symlink(ignored) && entry.exists(ignored) && !shows(*sandbox_, entry.path())) is_all_shown = false;
    return is_all_shown;
  });
  return is_all_shown;
}

FileStatus FileProbe::stat_all(const std::string& path) const {
  FileStatus all = stat_file(path);
  std::error_code ignored;
  if (all.exists() || !can_read(path) || !fs::is_directory(path, ignored)) return all;
  const bool is_whole = walk(path, [&](const fs::directory_entry& entry) {
    if (FileStatus file = stat_file(entry.path()); file.exists()) add_match(all, std::move(file));
    return true;
  });
  return is_whole ? all : FileStatus{path, unique_hash(), hashed_bytes_max + 1};
}

FileStatus FileProbe::stat_matches(const std::string& path) {
  FileStatus found = stat_file(path);
  const std::size_t wildcard = path.find_first_of("*?");
  // One in the first name is more likely a comment or a regular expression.
  if (found.exists() || wildcard == 1 || access(path.c_str(), F_OK) == 0) return found;
  const std::size_t start = path.rfind('/', wildcard) + 1;
  std::size_t folders_left = matched_folders_max;
  add_matches(path.substr(0, start), path.substr(start) + (wildcard == std::string::npos ? ".*" : ""), found,
              folders_left);
  return found;
}

void FileProbe::add_matches(const std::string& folder, std::string_view pattern, FileStatus& into,
                            std::size_t& folders_left) {
  struct stat status{};
  if (folders_left == 0 || stat(folder.c_str(), &status) != 0 || status.st_size > matched_folder_bytes_max) return;
  --folders_left;
  const std::string first(pattern.substr(0, pattern.find('/')));
  const std::string stem = first.substr(0, first.find_first_of("*?[\\"));
  const std::vector<std::string>& names = names_in(folder);
  for (auto name = std::ranges::lower_bound(names, stem); name != names.end() && name->starts_with(stem); ++name) {
    if (fnmatch(first.c_str(), name->c_str(), FNM_PERIOD) != 0) continue;
    if (first.size() < pattern.size()) {
      add_matches(folder + *name + '/', pattern.substr(first.size() + 1), into, folders_left);
    } else if (FileStatus match = stat_file(folder + *name); match.exists()) {
      add_match(into, std::move(match));
    }
  }
}

std::optional<FileStatus> FileProbe::find_program(const std::string& name, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (!folder.starts_with('/') || !std::ranges::binary_search(names_in(folder), name)) continue;
    FileStatus program = stat_file((folder + '/').append(name));
    if (program.exists() && access(program.path.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

const std::vector<std::string>& FileProbe::names_in(const std::string& folder) {
  Folder& known = folders_[folder];
  if (std::exchange(known.scan, scan_) == scan_) return known.names;
  struct stat status{};
  stat(folder.c_str(), &status);
  if (known.stamp == stamp_of(status)) return known.names;
  known.stamp = has_stable_times(status) ? stamp_of(status) : Hash128{};
  known.names = list_names(folder);
  std::ranges::sort(known.names);
  return known.names;
}

Hash128 FileProbe::content_of(const FileStatus& file) try {
  if (!file.exists() || file.size > hashed_bytes_max || file.matches.size() > hashed_matches_max) return file.stamp;
  if (!file.matches.empty()) {
    Hash128 content;
    for (const FileStatus& match : file.matches) content += hash_in(content_of(match), match.path);
    return content;
  }
  const Hash128 key = hash_in(file.stamp, file.path);
  if (const auto known = contents_.find(key); known != contents_.end()) return known->second;
  const Blob blob = blob_of_file(file.path);
  if (stat_file(file.path).stamp != file.stamp) return unique_hash();
  if (contents_.size() > remembered_max) contents_.clear();
  if (file.is_stable) contents_.emplace(key, hash_of(blob.digest, blob.executable));
  return hash_of(blob.digest, blob.executable);
} catch (const Error&) {
  return file.stamp;  // A program may be executable and yet not readable.
}

bool FileProbe::starts_with(const FileStatus& file, std::uint64_t bytes, Hash128 content) try {
  if (!file.exists() || !file.matches.empty()) return false;
  const FileReader reader(file.path);
  return hash_of(digest_of(reader.read_at(0, bytes)), reader.executable()) == content;
} catch (const Error&) {
  return false;
}

}  // namespace artel
