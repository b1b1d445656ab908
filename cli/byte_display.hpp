#pragma once

#include <optional>
#include <string>

#include "lib/base/time.hpp"
#include "lib/client/byte_progress.hpp"

namespace artel::cli {

/// As in "sending 1.2 GiB of 4 GiB, 310 MiB/s, 9.3s left". The rate is in bytes a second, and may be zero.
std::string describe(const ByteProgress& progress, double rate);

/// Shows how far hashing, sending or fetching has come, once it takes long enough to notice: on a terminal as a line
/// that is redrawn, and otherwise as a plain line now and then.
class ByteDisplay {
 public:
  ByteDisplay() = default;
  ByteDisplay(const ByteDisplay&) = delete;
  ByteDisplay& operator=(const ByteDisplay&) = delete;
  ~ByteDisplay() { end(); }

  void update(const ByteProgress& progress);

 private:
  struct Sample {
    TimePoint time;
    std::uint64_t moved = 0;
  };

  void end();

  std::optional<Sample> older_;  // The rate goes by the last few seconds.
  Sample newer_;
  TimePoint due_;
  bool is_drawn_ = false;
};

}  // namespace artel::cli
