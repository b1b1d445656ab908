#pragma once

#include "lib/wire/messages.hpp"

namespace artel {

enum class Trigger : std::uint8_t {
  greeted,  // The node is measured, and has greeted the board.
  news,     // The board announced something, or cores fell free.
  nothing_fits,
  applied,
  joined,
  work_started,
  work_ended,
  left,  // Or was refused, or the task ended.
};

/// The agent's modes. The agent itself moves among the first three; each seat that it applies for goes on from
/// choose-task through the last three, and back. A trigger that the mode does not expect is a bug.
Mode next_mode(Mode mode, Trigger trigger);

}  // namespace artel
