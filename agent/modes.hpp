#pragma once

#include <optional>

#include "lib/wire/records.hpp"

namespace artel {

/// The six modes that users see, with `join-community` in its three steps, and with the way out. The agent itself moves
/// among the first three. Each task that it applies for goes on from `choose_task` through the rest, and back.
enum class AgentState : std::uint8_t {
  init,
  choose_task,
  wait,
  applying,     // For a seat.
  loading,      // The task's graph.
  catching_up,  // With the board's journals.
  choose_subtask,
  execute,
  leaving,  // Until the board has our last entries.
};

enum class Trigger : std::uint8_t {
  booted,  // The node is measured, and listens.
  news,    // A board announced something, or cores fell free.
  nothing_fits,
  chosen,
  admitted,
  loaded,
  loaded_as_founder,
  caught_up,
  work_started,
  work_ended,
  leave,  // The agent withdraws, the task was sold elsewhere, or nothing is left for this seat.
  board_has_all,
  ended,  // The task has ended, the seat was refused, or no board answers.
};

/// What is done on the way from one state to the next.
enum class TransitionAction : std::uint8_t {
  none,
  reserve_cores,
  load_graph,
  read_journals,
  found,
  join,
  say_goodbye,
  close_seat
};

struct Transition {
  AgentState from;
  Trigger trigger;
  AgentState to;
  TransitionAction action = TransitionAction::none;
};

/// None if the trigger means nothing in that state.
std::optional<Transition> transition_from(AgentState state, Trigger trigger);

Mode mode_of(AgentState state);

}  // namespace artel
