#pragma once

#include <cstdint>
#include <unordered_map>

#include "lib/io/loop.hpp"

namespace artel {

/// Cuts connections that carry much, or stay long, without a good credential. ZeroMQ would gather a frame of any
/// allowed size, or a message of any number of frames, before showing us a byte; so we ask the kernel what came.
class HandshakeGuard {
 public:
  explicit HandshakeGuard(Loop& loop);

  void begin(int descriptor);
  /// Returns whether it was on probation.
  bool end(int descriptor);
  /// Whether a connection that was accepted between these times has yet to show who it is.
  bool has_any_from(TimePoint first, TimePoint last) const;

 private:
  struct Suspect {
    Descriptor socket;  // A copy, since ZeroMQ may close its own at any time and the number be used again.
    TimePoint accepted;
    int looks = 0;  // Not a time, so that our own pause is not held against it.
  };

  void look();

  std::unordered_map<int, Suspect> suspects_;
  Timer next_look_;
};

}  // namespace artel
