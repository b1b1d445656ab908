#include "lib/task/file/outputs.hpp"

#include "lib/task/names.hpp"

namespace artel::task_file {

Outputs::Outputs() { places_.emplace("", Place()); }

std::optional<FileId> Outputs::add(std::string_view path, FileId file) {
  if (const Place* taken = &nearest(path); taken->file || taken->path == without_slash(path)) {
    while (!taken->file) taken = taken->children.front();
    return taken->file;
  }
  Place& place = make_place(without_slash(path));
  place.file = file;
  place.is_directory = path.ends_with('/');
  return std::nullopt;
}

const Outputs::Place& Outputs::nearest(std::string_view path) const {
  for (path = without_slash(path);; path = parent_of(path)) {
    if (const auto found = places_.find(path); found != places_.end()) return found->second;
  }
}

Outputs::Place& Outputs::make_place(std::string_view path) {
  const auto parent = places_.find(parent_of(path));
  Place& above = parent == places_.end() ? make_place(parent_of(path)) : parent->second;
  auto& [key, place] = *places_.emplace(path, Place()).first;
  place.path = key;
  above.children.push_back(&place);
  return place;
}

}  // namespace artel::task_file
