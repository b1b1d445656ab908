#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lib/client/delivery_record.hpp"

namespace artel {

/// The files, links and empty directories in `top`, or it alone if it is one. Each path starts with `name`.
std::vector<std::string> leaves_of(const std::filesystem::path& top, const std::string& name);

/// Moves results into the folder of a record, following no link on the way.
class Placer {
 public:
  explicit Placer(const DeliveryRecord& record) : record_(record) {}

  /// Throws InputError if a file of the user's is where a folder must go, or the reverse. It changes nothing.
  void refuse_obstacles(const std::filesystem::path& ready, std::string_view path) const;
  bool would_set_aside(const std::filesystem::path& ready, std::string_view path) const;
  /// `path` is as in a task, and ends with '/' for a directory, which loses what Artel delivered into it before.
  void place(const std::filesystem::path& ready, std::string_view path);

  std::vector<std::string> kept;       // The user's files inside directories that are results.
  std::vector<std::string> set_aside;  // Those that had a result's name, where they are now.

 private:
  void place_leaf(const std::filesystem::path& ready, std::string_view path);
  void move_aside(std::string_view path);

  const DeliveryRecord& record_;
  std::string aside_;  // Made when it is first needed.
};

}  // namespace artel
