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
  /// A name whose rule has applied to nothing that was taken.
  std::optional<std::string> first_unused() const;

 private:
  std::string path_of(const std::string& name, std::size_t& uses);

  Place place_;
  std::map<std::string, std::string, std::less<>> paths_;
  std::set<std::string> used_;
};

}  // namespace artel::task_file
