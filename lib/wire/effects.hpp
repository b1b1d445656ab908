#pragma once

#include <string>

#include "lib/base/log_level.hpp"
#include "lib/wire/messages.hpp"

// The events and effects that agents and boards have in common. A daemon or the simulator stands on their other side.
namespace artel {

struct Received {
  Address from;  // Sending to it answers over the same connection.
  Role role = Role::user;
  Message message;
  std::string sender;  // The name in its credential.
};

/// A connection closed, or the first try to open it failed.
struct Closed {
  Address address;
};

/// The time named in the latest WakeAt has come.
struct Woken {};

/// A stored file turned out to be damaged or missing, and is gone from the store.
struct FileLost {
  Digest digest;
};

/// May be lost, repeated or overtaken.
struct Send {
  Address to;
  Message message;
};

/// Drops the connection to a silent node, so that the next Send dials afresh. No Closed follows from the drop itself.
struct HangUp {
  Address address;
};

/// Replaces the one timer.
struct WakeAt {
  TimePoint time;
};

/// `text` may quote users; the host makes it printable.
struct Log {
  LogLevel level = LogLevel::info;
  std::string text;
};

/// The pool's boards are now these.
struct BoardsChanged {
  std::vector<Address> boards;
};

/// How patient a pool is. Give all its boards the same values; agents take theirs from a board.
struct Timing {
  /// Everything else counts in these. Shorter notices a frozen node sooner, for more traffic; keep it above the
  /// longest round trip.
  Duration heartbeat = 500ms;
  /// Heartbeats that a member may miss before it is lost. More rides out longer stalls, and waits longer on the dead.
  std::uint32_t patience = 6;

  bool operator==(const Timing&) const = default;
  Duration longest_silence() const { return heartbeat * patience; }
};

}  // namespace artel
