#include "lib/client/placing.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "lib/base/text.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_in_the_way = "is a folder, where a file must go";

bool is_real_directory(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

[[noreturn]] void refuse_obstacle(const fs::path& obstacle, std::string_view problem) {
  throw InputError(fmt::format("{} {}; move it away, or get the results into another folder with -o",
                               printable(obstacle.native()), problem));
}

/// Whether a folder is at `path`. Throws if something of the user's is there instead.
bool has_folder_at(const DeliveryRecord& record, std::string_view path) {
  const fs::path place = record.folder() / path;
  const fs::file_status found = fs::symlink_status(place);
  if (fs::is_directory(found)) return true;
  if (fs::exists(found) && !record.is_untouched(std::string(path))) {
    refuse_obstacle(place, fs::is_symlink(found) ? "is a symbolic link, and results are never written through one"
                                                 : "is a file, where a folder must go");
  }
  return false;
}

/// The same, with those above it.
bool has_folders_to(const DeliveryRecord& record, std::string_view path) {
  return path.empty() || (has_folders_to(record, parent_of(path)) && has_folder_at(record, path));
}

/// Makes way for a folder, and for those above it. Returns whether it is there already.
bool clear_way_for_folder(const DeliveryRecord& record, std::string_view path) {
  if (path.empty()) return true;
  if (!clear_way_for_folder(record, parent_of(path))) fs::create_directory(record.folder() / parent_of(path));
  if (has_folder_at(record, path)) return true;
  fs::remove(record.folder() / path);
  return false;
}

/// With the folders that this leaves empty, below `top`.
void remove_leaf(const fs::path& folder, std::string_view path, std::string_view top) {
  std::error_code holds_more;
  while (path != top && fs::remove(folder / path, holds_more)) path = parent_of(path);
}

void swap_in(const fs::path& ready, const fs::path& target) {
  const std::string action = "replace " + printable(target.native());
  const int result = renameat2(AT_FDCWD, ready.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE);
  if (result == 0 || errno != EINVAL) {
    checked(result, action);
    return;
  }
  // NFS cannot swap. There the name is absent for a moment, but never half-written.
  const fs::path aside = ready.native() + ".old";
  fs::rename(target, aside);
  fs::rename(ready, target);
  fs::rename(aside, ready);
}

}  // namespace

std::vector<std::string> leaves_of(const fs::path& top, const std::string& name) {
  if (!is_real_directory(top) || fs::is_empty(top)) return {name};
  std::vector<std::string> leaves;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(top)) {
    if (entry.is_symlink() || !entry.is_directory() || fs::is_empty(entry))
      leaves.push_back(name + entry.path().native().substr(top.native().size()));
  }
  return leaves;
}

void Placer::refuse_obstacles(const fs::path& ready, std::string_view path) const {
  const std::string top(without_slash(path));
  const auto is_ours = [this](const std::string& leaf) { return record_.is_untouched(leaf); };
  for (const std::string& leaf : leaves_of(ready, top)) {
    const bool is_folder = is_real_directory(ready.native() + leaf.substr(top.size()));
    const fs::path target = record_.folder() / leaf;
    if (!has_folders_to(record_, is_folder ? leaf : parent_of(leaf)) || is_folder || !is_real_directory(target))
      continue;
    // Within a directory, what Artel delivered before makes way.
    if (leaf == top || !std::ranges::all_of(leaves_of(target, leaf), is_ours))
      refuse_obstacle(target, folder_in_the_way);
  }
}

bool Placer::would_set_aside(const fs::path& ready, std::string_view path) const {
  return std::ranges::any_of(leaves_of(ready, std::string(without_slash(path))), [this](const std::string& leaf) {
    const fs::file_status found = fs::symlink_status(record_.folder() / leaf);
    return fs::exists(found) && !fs::is_directory(found) && !record_.is_untouched(leaf);
  });
}

void Placer::place(const fs::path& ready, std::string_view path) {
  const std::string top(without_slash(path));
  if (!path.ends_with('/') || !clear_way_for_folder(record_, top)) return place_leaf(ready, top);

  const auto ready_for = [&](const std::string& leaf) { return ready.native() + leaf.substr(top.size()); };
  const std::vector<std::string> listed = leaves_of(ready, top);
  const std::set<std::string> fresh(listed.begin(), listed.end());
  std::vector<std::string> outdated;
  std::vector<std::string> users;
  for (std::string& leaf : leaves_of(record_.folder() / top, top)) {
    if (is_real_directory(record_.folder() / leaf) && is_real_directory(ready_for(leaf))) continue;
    (record_.is_untouched(leaf) ? outdated : users).push_back(std::move(leaf));
  }
  if (users.empty()) return swap_in(ready, record_.folder() / top);

  for (const std::string& leaf : outdated) {
    if (!fresh.contains(leaf)) remove_leaf(record_.folder(), leaf, top);
  }
  for (const std::string& leaf : fresh) place_leaf(ready_for(leaf), leaf);
  std::ranges::sort(users);
  std::ranges::set_difference(users, fresh, std::back_inserter(kept));
}

void Placer::place_leaf(const fs::path& ready, std::string_view path) {
  if (is_real_directory(ready)) {
    if (!clear_way_for_folder(record_, path)) fs::rename(ready, record_.folder() / path);
    return;
  }
  if (!clear_way_for_folder(record_, parent_of(path))) fs::create_directory(record_.folder() / parent_of(path));
  const fs::path target = record_.folder() / path;
  if (is_real_directory(target)) refuse_obstacle(target, folder_in_the_way);
  if (fs::exists(fs::symlink_status(target)) && !record_.is_untouched(std::string(path))) move_aside(path);
  fs::rename(ready, target);
}

void Placer::move_aside(std::string_view path) {
  if (aside_.empty()) {
    std::string name = record_.folder() / ".artel-replaced-XXXXXX";
    checked(mkdtemp(name.data()) == nullptr ? -1 : 0, "write in " + printable(record_.folder().native()));
    aside_ = fs::path(name).filename();
  }
  const fs::path place = fs::path(aside_) / path;
  fs::create_directories(record_.folder() / place.parent_path());
  fs::rename(record_.folder() / path, record_.folder() / place);
  set_aside.push_back(place);
}

}  // namespace artel
