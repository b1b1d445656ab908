#include "agent/host/run/remains.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "agent/host/run/scratch.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t remains_bytes_max = std::uint64_t{16} << 20U;
constexpr std::size_t remains_files_max = 1000;
/// Of a larger file only the end is kept, which is where a log tells of the trouble.
constexpr std::uint64_t whole_bytes_max = std::uint64_t{4} << 20U;
constexpr std::uint64_t tail_bytes = std::uint64_t{1} << 20U;
constexpr std::size_t entries_seen_max = 100'000;

/// By size, and with their paths in the folder.
std::set<std::pair<std::uint64_t, fs::path>> files_written(const Command& command, const fs::path& folder) {
  std::set<std::string_view> inputs;
  for (const Input& input : command.inputs) inputs.insert(without_slash(input.path));
  std::set<std::pair<std::uint64_t, fs::path>> files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  for (std::size_t seen = 0; entry != end(entry) && seen < entries_seen_max; ++entry, ++seen) {
    const fs::path path = entry->path().lexically_relative(folder);
    if (inputs.contains(path.native())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_symlink() && entry->is_regular_file() && access(entry->path().c_str(), R_OK) == 0) {
      files.emplace(entry->file_size(), path);
    }
  }
  return files;
}

void copy_remains(const Command& command, const fs::path& folder, const SecretMask& mask, const fs::path& copy) {
  std::uint64_t bytes = 0;
  for (std::size_t count = 0; const auto& [size, path] : files_written(command, folder)) {
    const bool is_whole = size <= whole_bytes_max;
    const std::uint64_t kept = is_whole ? size : tail_bytes;
    const fs::path place = copy / (mask.masked(path) + (is_whole ? "" : ".tail"));
    if (bytes + kept > remains_bytes_max || fs::exists(place)) continue;
    if (++count > remains_files_max) return;
    bytes += kept;
    fs::create_directories(place.parent_path());
    NewFile file(place, access((folder / path).c_str(), X_OK) == 0);
    file.write(mask.masked(FileReader(folder / path).read_at(size - kept, kept)));
    file.keep();
  }
}

}  // namespace

std::optional<Blob> store_remains(const Command& command, const fs::path& folder, const SecretMask& mask,
                                  const Store& store) {
  const fs::path copy = partial_in(store.partials());
  std::optional<Blob> remains;
  try {
    copy_remains(command, folder, mask, copy);
    if (fs::exists(copy)) remains = store.adopt_directory(list_directory(copy), true).blob;
  } catch (const std::runtime_error&) {
    remains.reset();  // The failure itself matters more.
  }
  remove_tree(copy);
  return remains;
}

}  // namespace artel
