#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "lib/client/delivery_record.hpp"
#include "lib/task/file/visibility.hpp"

namespace artel {

/// The results of a task's earlier versions that lie among its files, where a glob would take them for inputs.
class Leftovers {
 public:
  /// `task` is as it expands with nothing hidden.
  Leftovers(const Task& task, const std::filesystem::path& folder);

  bool empty() const { return places_.empty(); }
  /// For a path from the task's folder. A directory, which ends with '/', is hidden if all that it holds is.
  Visibility visibility_of(const std::string& path);

 private:
  struct Place {
    const DeliveryRecord* record;
    std::string path;  // In the record.
  };

  void read_record(const Task& task, const std::filesystem::path& relative);
  Visibility look_at(const std::string& path);

  std::filesystem::path folder_;
  std::map<std::string, Visibility> known_;  // Each takes the reading of a file.
  std::deque<DeliveryRecord> records_;
  std::map<std::string, Place> places_;
};

}  // namespace artel
