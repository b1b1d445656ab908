#include "lib/task/file/outputs.hpp"

#include <utility>

#include "lib/task/names.hpp"

namespace artel::task_file {

namespace {

std::uint32_t hash_of_path(std::string_view path) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(path));
}

}  // namespace

Outputs::Outputs() : places_(1), slots_(16) { slots_[slot_of("")] = {hash_of_path(""), 1}; }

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
    if (const std::uint32_t place = slots_[slot_of(path)].place) return places_[place - 1].second;
  }
}

std::size_t Outputs::slot_of(std::string_view path) const {
  const std::uint32_t hash = hash_of_path(path);
  for (std::size_t index = hash;; ++index) {
    const Slot& slot = slots_[index &= slots_.size() - 1];
    if (slot.place == 0 || (slot.hash == hash && places_[slot.place - 1].first == path)) return index;
  }
}

Outputs::Place& Outputs::make_place(std::string_view path) {
  const std::uint32_t parent = slots_[slot_of(parent_of(path))].place;
  Place& above = parent == 0 ? make_place(parent_of(path)) : places_[parent - 1].second;
  if (2 * places_.size() >= slots_.size()) grow_slots();
  auto& [key, place] = places_.emplace_back(path, Place());
  slots_[slot_of(path)] = {hash_of_path(path), static_cast<std::uint32_t>(places_.size())};
  place.path = key;
  above.children.push_back(&place);
  return place;
}

void Outputs::grow_slots() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.place == 0) continue;
    std::size_t index = slot.hash;
    while (slots_[index &= slots_.size() - 1].place != 0) ++index;
    slots_[index] = slot;
  }
}

}  // namespace artel::task_file
