#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "lib/base/ids.hpp"

namespace artel {

/// Which of the pool's boards are answering.
class BoardLinks {
 public:
  explicit BoardLinks(std::vector<Address> addresses);

  void replace(std::vector<Address> addresses);
  bool contains(const Address& board) const { return links_.contains(board); }

  void on_heard(const Address& board);
  void on_asked(const Address& board);
  /// False if the address is no board's.
  bool on_closed(const Address& address);
  /// Returns those that have been silent for another `patience` beats.
  std::vector<Address> on_beat(std::uint32_t patience);

  /// Nothing says that it is down: its connection is open, and it has left no question unanswered for long.
  bool is_answering(const Address& board) const;
  /// The board that speaks for a task: its home, or else the next in the pool's order that answers.
  const Address& speaker_for(std::uint32_t home) const;
  /// The next in the pool's order that answers, which may be the same again. After one that was removed comes the
  /// first.
  const Address& after(const Address& board) const;
  const std::vector<Address>& all() const { return addresses_; }

  std::map<TaskId, std::uint64_t> full_until;  // The beat until which a refused upload is reported.

 private:
  struct Link {
    bool closed = false;
    bool asked = false;
    std::uint32_t unanswered_beats = 0;
  };
  std::vector<Address> addresses_;
  std::map<Address, Link> links_;
};

}  // namespace artel
