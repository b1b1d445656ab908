#pragma once

#include "lib/task/import/submit_file.hpp"

namespace artel::task_file {

/// The rules of `transfer_output_remaps`. All of this throws InputError.
class Remaps {
 public:
  explicit Remaps(const std::optional<Setting>& setting);

  bool has(const std::string& name) const { return paths_.contains(name); }
  /// Where a file of this name goes. As in HTCondor, the rules also apply to its folders, and to their own results.
  std::string take(const std::string& name);
  /// The names that have a rule, and were not taken.
  std::vector<std::string> untaken() const;

 private:
  std::string path_of(const std::string& name, std::size_t& uses) const;

  Place place_;
  std::map<std::string, std::string, std::less<>> paths_;
  std::set<std::string> taken_;
};

}  // namespace artel::task_file
