#pragma once

#include "agent/community/replica.hpp"
#include "agent/node/board_links.hpp"
#include "agent/node/effect_queue.hpp"

namespace artel {

/// A seat's way to the other members, and to the one board that `board_seat` stands for at present.
class Peers {
 public:
  Peers(const Replica& replica, EffectQueue& effects, const BoardLinks& boards, Address board)
      : replica_(replica), effects_(effects), boards_(boards), board_(std::move(board)) {}

  void send(SeatId to, Message message) { effects_.send(address_of(to), std::move(message)); }
  /// Over the connection that a message came by.
  void reply(const Address& to, Message message) { effects_.send(to, std::move(message)); }
  const Address& address_of(SeatId seat) const {
    return seat == board_seat ? board_ : replica_.view.roster()[seat].address;
  }

  const Address& board() const { return board_; }
  bool board_answers() const { return boards_.is_answering(board_); }
  /// If not, it lacks the task's files too, and that says nothing of the other boards.
  bool board_knows_task() const { return board_knows_task_; }
  void on_board_heard() { board_knows_task_ = true; }
  /// Turns to the next board that answers. False if there is no other.
  bool change_board();

 private:
  const Replica& replica_;
  EffectQueue& effects_;
  const BoardLinks& boards_;
  Address board_;
  bool board_knows_task_ = true;
};

}  // namespace artel
