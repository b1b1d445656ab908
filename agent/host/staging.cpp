#include "agent/host/staging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace artel {
namespace {

namespace fs = std::filesystem;

bool is_directory_path(std::string_view path) { return path.ends_with('/'); }

std::string_view without_slash(std::string_view path) { return path.substr(0, path.size() - is_directory_path(path)); }

/// Empty for a path at the top.
std::string_view parent_of(std::string_view path) {
  const std::size_t slash = without_slash(path).rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool has_linked_parent(const fs::path& folder, std::string_view path) {
  for (path = parent_of(path); !path.empty(); path = parent_of(path)) {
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

Store::Adopted adopt(const Store& store, const fs::path& folder, const std::string& path, Kind kind) {
  if (kind == Kind::directory) return store.adopt_directory(folder / path);
  if (kind != Kind::behind_link) return store.adopt_file(folder / path);
  // The file may be the user's own, far outside the folder. Given a link, the store copies it rather than move it.
  fs::path link = folder / ".link";
  while (fs::exists(fs::symlink_status(link))) link += '_';
  fs::create_symlink(path, link);
  Store::Adopted adopted = store.adopt_file(link);
  fs::remove(link);
  return adopted;
}

}  // namespace

std::vector<Digest> stage(const Command& command, const Store& store, const fs::path& folder) {
  std::set<std::string_view> made{""};
  const auto make_parent = [&](std::string_view path) {
    if (made.insert(parent_of(path)).second) fs::create_directories(folder / parent_of(path));
  };

  std::set<Digest> lost;
  for (const auto& [path, blob] : command.inputs) {
    if (!lost.empty()) {  // The run is off. All that is left is to name what else must be fetched.
      if (!store.has(blob.digest)) lost.insert(blob.digest);
      continue;
    }
    make_parent(path);
    try {
      is_directory_path(path) ? store.unpack(blob, folder / without_slash(path)) : store.copy_out(blob, folder / path);
    } catch (const BlobMissing&) {
      lost.insert(blob.digest);
    }
  }
  if (lost.empty()) std::ranges::for_each(command.outputs, make_parent);
  return {lost.begin(), lost.end()};
}

RunEnded collect(const Command& command, const Store& store, const fs::path& folder) {
  // Look at all before storing any, so that a failed run leaves nothing in the store.
  std::vector<std::pair<Kind, std::size_t>> order;
  for (const std::string& path : command.outputs) order.emplace_back(inspect_output(folder, path), order.size());
  std::ranges::sort(order);

  RunEnded ended{.outcome = RunOutcome::succeeded, .outputs = std::vector<Blob>(order.size())};
  std::uint64_t parcel_bytes = 0;
  for (const auto& [kind, index] : order) {
    auto [blob, bytes] = adopt(store, folder, command.outputs[index], kind);
    ended.outputs[index] = blob;
    if (!bytes || parcel_bytes + blob.size > parcels_total_bytes_max) continue;
    parcel_bytes += blob.size;
    ended.parcels.push_back({blob.digest, std::move(*bytes)});
  }
  return ended;
}

}  // namespace artel
