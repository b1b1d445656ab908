#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// It is quick, and too high where they share pages.
std::uint64_t memory_of(const std::vector<Descendant>& processes);

/// Looks now and then at the memory that this process's descendants hold together. It samples, because a cgroup would
/// need root, and an rlimit binds single processes and counts address space that is merely reserved.
class MemoryGuard {
 public:
  static constexpr Duration interval_min = 50ms;

  /// A limit of zero is none.
  MemoryGuard(std::uint64_t limit, TimePoint start) : limit_(limit), start_(start), next_look_(start + interval_min) {}

  std::uint64_t limit() const { return limit_; }
  TimePoint next_look() const { return next_look_; }
  /// The most that the looks have found since the last call. If there was none, what the one before gave.
  std::uint64_t take_peak() { return last_peak_ = peak_ > 0 ? std::exchange(peak_, 0) : last_peak_; }

  /// Returns the bytes held, if a look is due and finds them over the limit.
  std::optional<std::uint64_t> find_excess(TimePoint now);

 private:
  std::uint64_t limit_;
  TimePoint start_;
  TimePoint next_look_;
  std::uint64_t peak_ = 0;
  std::uint64_t last_peak_ = 0;
};

}  // namespace artel
