#pragma once

#include <filesystem>
#include <string>

#include "lib/client/interrupt.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {

/// A private folder that is removed with this object, which no catchable signal can skip. One whose process was
/// killed is removed by the next that is made beside it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return folder_; }
  /// A name in it that has not been given out before.
  std::filesystem::path new_path() { return folder_ / std::to_string(++names_); }

 private:
  DeferSignals defer_;
  std::filesystem::path folder_;
  Descriptor lock_;
  std::size_t names_ = 0;
};

}  // namespace artel
