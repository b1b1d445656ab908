#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <thread>

#include "lib/io/descriptor.hpp"

namespace artel {

/// Brings a growing file's next pages into the cache on another core. A virtual machine must ask its host for each
/// fresh page, which takes several times as long as to write it, and one file takes only one writer at a time.
class Prefault {
 public:
  /// The file gets its whole size at once. Throws Error.
  Prefault(const std::filesystem::path& path, std::uint64_t size);
  Prefault(const Prefault&) = delete;
  Prefault& operator=(const Prefault&) = delete;
  ~Prefault() { on_grown(size_); }

  void on_grown(std::uint64_t written);

 private:
  void run() const;

  Descriptor file_;
  std::uint64_t size_;
  std::atomic<std::uint64_t> written_ = 0;
  std::jthread thread_;
};

}  // namespace artel
