#include "agent/community/peers.hpp"

namespace artel {

bool Peers::change_board() {
  const Address& next = boards_.after(board_);
  if (next == board_) return false;
  board_ = next;
  board_knows_task_ = false;
  effects_.log(LogLevel::info, replica_.task, "turned to the board at " + next);
  return true;
}

}  // namespace artel
