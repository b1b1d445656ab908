#include "lib/client/leftovers.hpp"

#include "lib/task/load/own_files.hpp"
#include "lib/task/names.hpp"

namespace artel {

Leftovers::Leftovers(const Task& task, const std::filesystem::path& folder) : folder_(folder) {
  std::set<std::string_view> folders{""};
  for (const File& file : task.files) {
    if (file.maker) continue;
    std::string_view above = parent_of(file.path);
    while (folders.insert(above).second) above = parent_of(above);
  }
  for (const std::string_view each : folders) read_record(task, each);
  if (places_.empty()) return;

  // A path that a subtask makes is never read from disk in any case.
  for (const File& file : task.files) {
    if (!file.maker) continue;
    auto place = places_.lower_bound(file.path);
    const auto is_made = [&](const std::string& path) {
      return file.is_directory() ? path.starts_with(file.path) : path == file.path;
    };
    while (place != places_.end() && is_made(place->first)) place = places_.erase(place);
  }
}

void Leftovers::read_record(const Task& task, const std::filesystem::path& relative) {
  DeliveryRecord read(folder_ / relative);
  if (read.files.empty()) return;
  const DeliveryRecord& record = records_.emplace_back(std::move(read));
  for (const std::string& path : record.left_by(task)) places_.emplace(relative / path, Place{&record, path});
}

Visibility Leftovers::visibility_of(const std::string& path) {
  const auto first = places_.lower_bound(std::string(without_slash(path)));
  if (first == places_.end() || !first->first.starts_with(without_slash(path))) return Visibility::shown;
  const auto known = known_.find(path);
  return known != known_.end() ? known->second : known_[path] = look_at(path);
}

Visibility Leftovers::look_at(const std::string& path) {
  const auto place = places_.find(std::string(without_slash(path)));
  const bool is_delivered = place != places_.end() && place->second.record->is_untouched(place->second.path);
  std::set<Visibility> inside;
  std::error_code error;
  if (path.ends_with('/') && !std::filesystem::is_symlink(folder_ / without_slash(path), error)) {
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder_ / path, error)) {
      const std::string name = entry.path().filename();
      if (!is_artels_own(name)) inside.insert(visibility_of(path + name + (entry.is_directory(error) ? "/" : "")));
    }
  }
  if (inside.empty()) return is_delivered ? Visibility::hidden : Visibility::shown;
  return inside.size() == 1 ? *inside.begin() : Visibility::partly_hidden;
}

}  // namespace artel
