#pragma once

#include <cstdint>
#include <functional>

namespace artel {

/// How far a client has come with files. The last report of each activity has `done` equal to `total`.
struct ByteProgress {
  enum class Activity : std::uint8_t { hashing, sending, fetching };

  Activity activity{};
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  std::uint64_t passed_over = 0;  // Of those that are done: the other side had them already.
};

using ByteObserver = std::function<void(const ByteProgress&)>;

}  // namespace artel
