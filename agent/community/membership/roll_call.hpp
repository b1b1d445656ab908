#pragma once

#include <vector>

#include "agent/community/gossip/gossip.hpp"
#include "agent/community/peers.hpp"

namespace artel {

/// Finds out whether orphans really are orphans, before they are seized. Calls and answers are journal entries, so
/// they reach a member by any path, and no message of theirs has to arrive.
///
/// Only the steward calls. If two members each take themselves for it, an answer brings news of the senior to the
/// junior, which gives way.
class RollCall {
 public:
  RollCall(Replica& replica, Gossip& gossip, const Peers& peers) : replica_(replica), gossip_(gossip), peers_(peers) {}

  void answer_others();
  /// Calls the roll if there are orphans. Once all have answered, returns those that may be seized.
  std::vector<SubtaskId> advance();

  bool is_open() const { return !in_question_.empty(); }
  /// The live members whose answer, or something that it names, has not arrived.
  std::vector<SeatId> awaited() const;

 private:
  void call();
  bool all_have_answered() const;

  Replica& replica_;
  Gossip& gossip_;
  const Peers& peers_;
  std::uint32_t entries_at_call_ = 0;
  std::uint64_t beat_of_call_ = 0;
  std::vector<std::pair<SubtaskId, Claim>>
      in_question_;  // A later orphan may have a cause that the answers do not cover.
  std::pair<std::uint64_t, std::uint64_t> answered_up_to_;
};

}  // namespace artel
