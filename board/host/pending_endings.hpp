#pragma once

#include <filesystem>
#include <map>

#include "lib/io/descriptor.hpp"
#include "lib/wire/records.hpp"

namespace artel {

/// Cancellations for which the database has no room yet. Their file takes its space in advance and is written in place,
/// so that they outlast a crash even on a full disk. Calls block, and come from one thread at a time.
class PendingEndings {
 public:
  /// Reads those that are left from before.
  explicit PendingEndings(const std::filesystem::path& file);

  const std::map<TaskId, Ending>& all() const { return endings_; }
  /// False if it is only in memory. The file leaves out its sale.
  bool add(TaskId task, const Ending& ending);
  /// The database has them all.
  void clear();

 private:
  bool write_slots(std::size_t first, const std::string& bytes) const;

  Descriptor file_;
  std::map<TaskId, Ending> endings_;
  std::size_t slots_used_ = 0;
};

}  // namespace artel
