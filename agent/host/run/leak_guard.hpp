#pragma once

#include <cstdint>
#include <optional>

#include "lib/base/time.hpp"

namespace artel {

/// Tells when this process's descendants hold far more than they did after their first run, so that a warm process is
/// replaced between two runs, before its leak can fail one.
class LeakGuard {
 public:
  /// Call it after each run. A declared `memory` allows so much.
  bool finds_a_leak(std::uint64_t memory, TimePoint now);

 private:
  struct Footprint {
    std::uint64_t bytes = 0;
    std::uint64_t descriptors = 0;  // Of the process that has the most.
    std::uint64_t processes = 0;
  };
  static Footprint measure();

  std::optional<Footprint> first_;
  TimePoint next_look_;
  unsigned runs_ = 0;
};

}  // namespace artel
