#pragma once

#include <filesystem>
#include <string>

#include "lib/client/interrupt.hpp"

namespace artel {

/// A private folder that is removed with this object, which no catchable signal can skip.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// A name in it that has not been given out before.
  std::filesystem::path new_path() { return folder_ / std::to_string(++names_); }

 private:
  DeferSignals defer_;
  std::filesystem::path folder_;
  std::size_t names_ = 0;
};

}  // namespace artel
