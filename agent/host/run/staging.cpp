#include "agent/host/run/staging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <string_view>
#include <tuple>

#include "agent/host/run/background.hpp"
#include "agent/host/run/pieces.hpp"
#include "agent/host/run/sandbox.hpp"
#include "lib/base/text.hpp"
#include "lib/store/files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Even an empty inline file takes room in a message, and time to look through.
constexpr std::uint64_t inline_file_cost_min = 256;

bool is_directory_path(std::string_view path) { return path.ends_with('/'); }

/// Empty for a path at the top.
std::string_view folder_of(std::string_view path) { return parent_of(without_slash(path)); }

bool has_linked_parent(const fs::path& folder, std::string_view path) {
  for (path = folder_of(path); !path.empty(); path = folder_of(path)) {
    if (fs::is_symlink(folder / path)) return true;
  }
  return false;
}

/// The outputs are stored in this order, since a link may lead to another output, which must still be there.
enum class Kind : std::uint8_t { directory, link, behind_link, file };

Kind inspect_output(const fs::path& folder, const std::string& path) {
  const fs::path place = folder / without_slash(path);
  std::error_code ignored;
  const fs::file_status own = fs::symlink_status(place, ignored);
  const fs::file_status status = fs::is_symlink(own) ? fs::status(place, ignored) : own;
  if (!fs::exists(status)) throw Error(fmt::format("exit status 0, but it did not make its output {}", path));
  if (is_directory_path(path)) {
    if (!fs::is_directory(status))
      throw Error(fmt::format("its output {} is no directory; declare it with no /", path));
    return Kind::directory;
  }
  if (fs::is_directory(status)) throw Error(fmt::format("its output {0} is a directory; declare it as {0}/", path));
  if (!fs::is_regular_file(status)) throw Error(fmt::format("its output {} is not a regular file", path));
  if (fs::is_symlink(own)) return Kind::link;
  return has_linked_parent(folder, path) ? Kind::behind_link : Kind::file;
}

Store::Adopted adopt(const Store& store, const RunFolders& folders, const std::string& path, Kind kind, bool is_final) {
  const fs::path& folder = folders.work;
  // A link to the software of the machine, as in a Python environment, stays a link.
  if (kind == Kind::directory) {
    const bool is_its_own = !fs::is_symlink(folder / without_slash(path)) && !has_linked_parent(folder, path);
    return store.adopt_directory(list_directory(folder / path, {.copied_from = {folder, folders.tmp}}),
                                 is_final && is_its_own);
  }
  // A worker may have it open, or a process that the command passed it to, as ssh does to its master.
  if (kind == Kind::link || (kind == Kind::file && !may_be_open(folder / path))) return store.adopt_file(folder / path);
  // The file may yet change, or be the user's own, far outside the folder. Given a link, the store makes a copy.
  fs::path link = folder / ".link";
  while (fs::exists(fs::symlink_status(link))) link += '_';
  fs::create_symlink(path, link);
  Store::Adopted adopted = store.adopt_file(link);
  fs::remove(link);
  return adopted;
}

void require_links_within(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path path = entry.path().lexically_relative(folder);
    if (entry.is_symlink() && leads_out(folder, path))
      throw BadInput(fmt::format("the link {} leads out of the outputs", printable(path.native())));
  }
}

}  // namespace

std::vector<Digest> stage(const Command& command, const Store& store, const fs::path& folder, Spares* spares,
                          StagedCopies* copies) {
  std::set<std::string_view> made{""};
  const std::function<void(std::string_view)> make_parent = [&](std::string_view path) {
    const std::string_view parent = folder_of(path);
    if (!made.insert(parent).second) return;
    make_parent(parent);
    spares != nullptr && !fs::exists(folder / parent) ? spares->make_folder(folder / parent)
                                                      : void(fs::create_directory(folder / parent));
  };

  std::set<Digest> lost;
  const auto copy = [&](const Input& input) {
    const auto& [path, blob] = input;
    if (!lost.empty()) {  // The run is off. All that is left is to name what else must be fetched.
      if (!store.has(blob.digest)) lost.insert(blob.digest);
      return;
    }
    make_parent(path);
    if (copies != nullptr && copies->move_in(command, input, folder)) return;
    if (spares != nullptr && spares->move_in(input, folder)) return;
    try {
      is_directory_path(path) ? store.unpack(blob, folder / without_slash(path)) : store.copy_out(blob, folder / path);
    } catch (const BlobMissing&) {
      lost.insert(blob.digest);
    }
  };
  std::ranges::for_each(command.inputs, copy);
  if (has_linked_parent(folder, command.checkpoint))
    throw BadInput(
        fmt::format("its checkpoint {} lies behind a link among its inputs; give it another path", command.checkpoint));
  if (command.resumes_from) {
    remove_tree(folder / without_slash(command.checkpoint));  // An input may give the first state.
    copy(*command.resumes_from);
  }
  if (!lost.empty()) return {lost.begin(), lost.end()};
  for (const std::string& empty : command.empty_folders) fs::create_directories(folder / empty);
  // Tools take an index that is older than its data for stale, and the inputs were copied in no such order.
  const timespec now = modification_time(folder);
  for (const Input& input : command.inputs) set_modification_times(folder / without_slash(input.path), now);
  if (copies != nullptr) copies->watch(command, folder);
  std::ranges::for_each(command.outputs, make_parent);
  make_parent(command.checkpoint);
  for (const std::string& confined : command.confined) require_links_within(folder / confined);
  return {};
}

std::string output_being_written(const Command& command, const fs::path& folder) {
  const auto may_be_written = [&folder](const std::string& output) {
    return is_directory_path(output) || may_be_open_for_writing(folder / output);
  };
  // A lease is the quicker test, but NFS denies any that its server has not delegated.
  if (std::ranges::none_of(command.outputs, may_be_written)) return {};
  return BackgroundProbe(folder, command.outputs).sample().open_output;
}

RunEnded collect(const Command& command, const Store& store, const RunFolders& folders) {
  const fs::path& folder = folders.work;
  // Look at all before storing any, so that a failed run leaves nothing in the store.
  RunEnded ended{.outcome = RunOutcome::succeeded, .outputs = std::vector<Blob>(command.outputs.size())};
  std::vector<std::tuple<Kind, const std::string*, Blob*>> order;
  std::set<std::string_view> left_out(command.optional_outputs.begin(), command.optional_outputs.end());
  std::erase_if(left_out, [&folder](std::string_view path) {
    return fs::exists(fs::symlink_status(folder / without_slash(path)));
  });
  for (std::size_t i = 0; i < command.outputs.size(); ++i) {
    const std::string& path = command.outputs[i];
    if (!left_out.contains(path)) order.emplace_back(inspect_output(folder, path), &path, &ended.outputs[i]);
  }
  std::vector<std::string> listed = command.listed;
  std::erase_if(listed, [&left_out](const std::string& path) { return left_out.contains(path); });
  ended.pieces = find_pieces(folder, listed);
  for (auto& [path, blob] : ended.pieces) order.emplace_back(inspect_output(folder, path), &path, &blob);
  std::ranges::stable_sort(order, {}, [](const auto& file) { return std::get<Kind>(file); });

  std::uint64_t inline_file_bytes = 0;
  for (const auto& [kind, path, place] : order) {
    auto [blob, bytes] = adopt(store, folders, *path, kind, !command.warm);
    *place = blob;
    const std::uint64_t cost = std::max(blob.size, inline_file_cost_min);
    if (!bytes || inline_file_bytes + cost > inline_files_total_bytes_max) continue;
    inline_file_bytes += cost;
    ended.inline_files.push_back({blob.digest, std::move(*bytes)});
  }
  return ended;
}

}  // namespace artel
