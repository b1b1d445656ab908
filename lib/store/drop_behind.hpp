#pragma once

#include <cstdint>

namespace artel {

/// Sends a growing file to the disk and frees its pages, for a copy that nobody is about to read. It then pushes
/// nothing out of the cache, and needs no fresh pages. It goes at the disk's pace, and never waits for it.
class DropBehind {
 public:
  /// The descriptor is open for reading too, and must outlast this.
  explicit DropBehind(int file) : file_(file) {}

  void on_grown(std::uint64_t size);

 private:
  bool drop(std::uint64_t stretch) const;

  int file_;
  std::uint64_t started_ = 0;  // The stretches whose writing has begun.
  std::uint64_t dropped_ = 0;
};

}  // namespace artel
