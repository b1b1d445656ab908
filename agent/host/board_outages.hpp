#pragma once

#include <map>
#include <optional>
#include <string>

#include "lib/net/port_probe.hpp"

namespace artel {

/// Logs that a board cannot be reached, why, and that it is back.
class BoardOutages {
 public:
  BoardOutages(Loop& loop, const Resolver& resolver) : loop_(loop), resolver_(resolver) {}

  /// It has not yet been heard, its connection has closed, or it has fallen silent.
  void on_doubt(const Address& board);
  void on_heard(const Address& board);
  void forget(const Address& board) { outages_.erase(board); }

 private:
  struct Outage {
    Outage(BoardOutages& outages, const Address& board)
        : next_look(outages.loop_, [this, &outages, board] { outages.look(board, *this); }) {}

    Timer next_look;
    std::optional<PortProbe> probe;
    std::string cause;  // The last that was logged...
    TimePoint told;     // ...and when.
  };

  void look(const Address& board, Outage& outage);

  Loop& loop_;
  const Resolver& resolver_;
  std::map<Address, Outage> outages_;
};

}  // namespace artel
