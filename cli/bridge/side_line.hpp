#pragma once

#include "lib/client/connection.hpp"

namespace artel::cli {

/// A further connection to the boards, for a thread whose calls may block for long.
class SideLine {
 public:
  struct Stopped {};

  explicit SideLine(Pool pool) : pool_(std::move(pool)) {}

  /// For that thread alone.
  Connection& connection() {
    if (!connection_) connection_.emplace(loop_, pool_, Connection::Outages{[](bool) {}, [] {}}).ride_out_outages(true);
    return *connection_;
  }

  /// From any thread. The call that is waiting, or else the next, throws Stopped.
  void stop() {
    loop_.post([] { throw Stopped(); });
  }

 private:
  Pool pool_;
  Loop loop_;
  std::optional<Connection> connection_;
};

}  // namespace artel::cli
