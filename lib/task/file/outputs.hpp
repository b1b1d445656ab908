#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/ids.hpp"

namespace artel::task_file {

/// The paths that subtasks make, as a tree.
class Outputs {
 public:
  /// An output, or a folder that holds some.
  struct Place {
    std::string_view path;       // With no slash at the end.
    std::optional<FileId> file;  // Set for an output.
    bool is_directory = true;
    std::vector<const Place*> children;

    std::string spelling() const { return std::string(path) + (is_directory ? "/" : ""); }
  };

  Outputs();
  Outputs(Outputs&&) noexcept = default;
  Outputs& operator=(Outputs&&) noexcept = default;
  ~Outputs() = default;

  /// Adds a normal path, unless an output is at it, above it or below it: then it returns that output.
  std::optional<FileId> add(std::string_view path, FileId file);

  /// The place at this path, or else the closest one above it. The task's folder is always one.
  const Place& nearest(std::string_view path) const;

  /// Whether the path is an output, or lies inside one.
  bool covers(std::string_view path) const { return nearest(path).file.has_value(); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t place = 0;  // Counts from 1.
  };

  /// Where the path is in `slots_`, or where it would go.
  std::size_t slot_of(std::string_view path) const;
  Place& make_place(std::string_view path);
  void grow_slots();

  std::deque<std::pair<std::string, Place>> places_;
  // Open addressing: on a large task, following a standard map's nodes out of the cache was a third of the loading.
  std::vector<Slot> slots_;
};

}  // namespace artel::task_file
