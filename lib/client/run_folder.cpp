#include "lib/client/run_folder.hpp"

#include <algorithm>

#include "lib/client/named_files.hpp"
#include "lib/client/results.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// False if a link or a file is in the way, as one from another machine might be.
bool make_parents(const fs::path& folder, std::string_view path) {
  fs::path above = folder;
  for (const fs::path& part : fs::path(parent_of(without_slash(path)))) {
    std::error_code taken;
    fs::create_directory(above /= part, taken);
    if (!fs::is_directory(fs::symlink_status(above))) return false;
  }
  return true;
}

bool move_in(const fs::path& from, const fs::path& folder, const std::string& path) {
  const fs::path place = folder / without_slash(path);
  if (!is_safe_path(path) || !make_parents(folder, path) || fs::exists(fs::symlink_status(place))) return false;
  fs::rename(from, place);
  return true;
}

}  // namespace

RunFolder rebuild_run_folder(Connection& connection, const Command& command, const std::optional<Blob>& remains,
                             const std::vector<fs::path>& stores, const fs::path& folder) {
  prepare_results_folder(folder);
  TemporaryFolder scratch(folder);
  std::vector<FileTransfer> transfer;
  for (const auto& [path, blob] : command.inputs) transfer.push_back({blob, scratch.new_path(), path});
  if (remains) transfer.push_back({*remains, scratch.new_path(), "what the failed run wrote"});
  collect(connection, transfer, stores, folder);

  RunFolder made;
  const timespec now = modification_time(scratch.path());
  for (const FileTransfer& item : transfer) {
    const bool is_remains = remains && &item == &transfer.back();
    if (!fs::exists(item.file)) {
      made.gone.push_back(item.name);
      continue;
    }
    fs::path file = item.file;
    if (is_remains || item.name.ends_with('/')) unpack_download(item.file, file = scratch.new_path());
    if (!is_remains) {
      set_modification_times(file, now);
      move_in(file, folder, item.name);
      continue;
    }
    const std::vector<fs::directory_entry> entries(fs::recursive_directory_iterator(file), {});
    for (const fs::directory_entry& entry : entries) {
      const std::string path = entry.path().lexically_relative(file);
      if (!entry.is_symlink() && entry.is_regular_file() && move_in(entry, folder, path)) made.written.push_back(path);
    }
  }
  for (const std::string& empty : command.empty_folders) make_parents(folder, std::string(without_slash(empty)) + "/-");
  for (const std::string& output : command.outputs) make_parents(folder, output);
  std::ranges::sort(made.written);
  return made;
}

}  // namespace artel
