#pragma once

#include <map>
#include <vector>

#include "lib/base/ids.hpp"

namespace artel {

/// Which of the pool's boards are answering.
class Boards {
 public:
  explicit Boards(const std::vector<Address>& addresses);

  void on_heard(const Address& board);
  void on_asked(const Address& board);
  /// False if the address is no board's.
  bool on_closed(const Address& address);
  /// Returns those that have been silent for another `patience` beats.
  std::vector<Address> on_beat(std::uint32_t patience);

  /// Nothing says that it is down: its connection is open, and it has left no question unanswered for long.
  bool is_answering(const Address& board) const;

 private:
  struct Link {
    bool closed = false;
    bool asked = false;
    std::uint32_t unanswered_beats = 0;
  };
  std::map<Address, Link> links_;
};

}  // namespace artel
