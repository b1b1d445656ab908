#pragma once

#include <filesystem>
#include <functional>

#include "board/effects.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// Works out which tasks must go for the stored files to fit their budget. That takes reading every task's list of
/// files, so it remembers, even over a restart, how much may still arrive before that is worth doing. Calls block.
class DiskBudget {
 public:
  using FileVisitor = std::function<void(TaskId, const Digest&)>;

  DiskBudget(const Store& store, const std::filesystem::path& board_folder);

  /// `arrived` is what may have been stored since the last call.
  DiskMeasured measure(const MeasureDisk& request, std::uint64_t arrived,
                       const std::function<void(const FileVisitor&)>& for_each_file);
  /// For the board's next start. Nothing more may arrive.
  void save(std::uint64_t arrived) const;

 private:
  const Store& store_;
  std::filesystem::path record_;
  std::uint64_t budget_ = 0;
  std::uint64_t left_ = 0;
};

}  // namespace artel
