#include "agent/host/run/spares.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ranges>

#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

/// Of folders, and of files.
constexpr std::size_t spares_max = 64;

/// Neither a link nor the worker's open descriptor could change it later.
bool is_lone_copy(const std::filesystem::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
         (status.st_mode & (S_IRUSR | S_IWUSR)) == (S_IRUSR | S_IWUSR) && !may_be_open_for_writing(path);
}

}  // namespace

void Spares::make_folder(const std::filesystem::path& path) {
  for (; !folders_.empty(); folders_.pop_back()) {
    // The worker may have stayed in it, and written there.
    const Item& spare = folders_.back();
    std::error_code error;
    if (!std::filesystem::is_empty(spare.path, error) || error) continue;
    if (std::rename(spare.path.c_str(), path.c_str()) != 0) break;
    in_use_.push_back({path, spare.when_new});
    return folders_.pop_back();
  }
  Item made{path};
  if (std::filesystem::create_directory(path) && lstat(path.c_str(), &made.when_new) == 0)
    in_use_.push_back(std::move(made));
}

bool Spares::move_in(const Input& input, const std::filesystem::path& folder) {
  const auto found = std::ranges::find(files_, input.path, &std::pair<std::string, Item>::first);
  if (found == files_.end()) return false;
  const std::filesystem::path spare = std::move(found->second.path);
  files_.erase(found);
  if (blob_of_file(spare) == input.blob && std::rename(spare.c_str(), (folder / input.path).c_str()) == 0) return true;
  unlink(spare.c_str());
  return false;
}

void Spares::salvage(const Command& command, const std::filesystem::path& folder) {
  std::vector<Item> used = std::exchange(in_use_, {});
  if (room_.empty()) room_ = place_.take();
  for (const auto& [input, file] : std::exchange(files_, {})) unlink(file.path.c_str());
  // A path through one that the run has replaced could lead anywhere.
  if (!std::ranges::all_of(used, [](const Item& item) { return is_as_good_as_new(item.path, item.when_new); })) return;

  for (const Input& input : command.inputs) {
    if (input.path.ends_with('/')) continue;
    Item file{folder / input.path};
    const bool is_kept = files_.size() < spares_max && std::ranges::count(command.warm->inputs, input) > 0 &&
                         is_lone_copy(file.path) && set_aside(file);
    is_kept ? void(files_.emplace_back(input.path, std::move(file))) : void(unlink(file.path.c_str()));
  }
  for (Item& item : used | std::views::reverse) {
    std::error_code error;
    if (folders_.size() < spares_max && std::filesystem::is_empty(item.path, error) && !error && set_aside(item))
      folders_.push_back(std::move(item));
  }
}

bool Spares::set_aside(Item& item) {
  const std::filesystem::path from = std::exchange(item.path, room_ / std::to_string(++named_));
  return std::rename(from.c_str(), item.path.c_str()) == 0;
}

void Spares::clear() {
  in_use_.clear();
  folders_.clear();
  files_.clear();
  if (!std::exchange(room_, {}).empty()) place_.clear();
}

}  // namespace artel
