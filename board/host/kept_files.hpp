#pragma once

#include <filesystem>
#include <functional>

#include "board/effects.hpp"

namespace artel {

/// The files that agents have parked for reuse, as a list for each task. A list is not synced, since to lose it costs
/// only a run. Calls block.
class KeptFiles {
 public:
  explicit KeptFiles(const std::filesystem::path& board_folder) : folder_(board_folder / "kept-v1") {}

  void add(const KeepFiles& files) const;
  void forget(TaskId task) const;
  /// With the time at which its task's list last grew.
  void for_each(const std::function<void(TaskId, const Digest&, TimePoint)>& visit) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace artel
