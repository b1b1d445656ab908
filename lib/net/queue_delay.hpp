#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "lib/base/time.hpp"
#include "lib/net/compression.hpp"

namespace artel {

/// Tells whether a link is the bottleneck, by how long large frames wait to leave.
class QueueDelay {
 public:
  /// `unsent` is how many bytes have yet to leave, of all that were queued.
  bool is_link_slow(std::uint64_t unsent, TimePoint now) {
    // The margin is for the envelopes of small frames, which `unsent` counts and we do not.
    while (!waiting_.empty() && waiting_.front().end + unsent < queued_ + compressible_bytes_min) waiting_.pop_front();
    const Duration delay = waiting_.empty() ? Duration() : now - waiting_.front().since;
    if (delay >= slow_delay_min) slow_until_ = std::max(slow_until_, now + std::min(delay * hold_factor, hold_max));
    return now < slow_until_;
  }

  void on_queued(std::size_t bytes, TimePoint now) {
    queued_ += bytes;
    if (bytes >= compressible_bytes_min && waiting_.size() < waiting_max) waiting_.push_back({queued_, now});
  }

 private:
  /// A file's window waits this long on links of up to about 1.5 Gbit/s, which zstd outruns.
  static constexpr Duration slow_delay_min = 20ms;
  /// Compression may empty the queue that called for it, so the verdict stands for so many times the delay.
  static constexpr int hold_factor = 16;
  static constexpr Duration hold_max = 5s;
  static constexpr std::size_t waiting_max = 256;

  struct Waiting {
    std::uint64_t end;
    TimePoint since;
  };

  std::deque<Waiting> waiting_;
  std::uint64_t queued_ = 0;
  TimePoint slow_until_;
};

}  // namespace artel
