#pragma once

#include "board/effects.hpp"

namespace artel {

/// All that a board decides. It does no I/O.
class Board {
 public:
  explicit Board(Timing timing);
  BoardEffects handle(BoardEvent event, TimePoint now);
};

}  // namespace artel
