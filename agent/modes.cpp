#include "agent/modes.hpp"

#include <algorithm>
#include <array>

namespace artel {
namespace {

// clang-format off
constexpr std::array transitions = [] {
  using enum AgentState;
  using enum Trigger;
  using enum TransitionAction;
  return std::to_array<Transition>({
      {init,           booted,            choose_task},
      {choose_task,    nothing_fits,      wait},
      {wait,           news,              choose_task},

      {choose_task,    chosen,            applying,       reserve_cores},
      {applying,       admitted,          loading,        load_graph},
      {loading,        loaded,            catching_up,    read_journals},
      {loading,        loaded_as_founder, choose_subtask, found},
      {catching_up,    caught_up,         choose_subtask, join},
      {choose_subtask, work_started,      execute},
      {execute,        work_ended,        choose_subtask},

      {applying,       leave,             choose_task,    close_seat},
      {loading,        leave,             choose_task,    close_seat},
      {catching_up,    leave,             choose_task,    close_seat},
      {choose_subtask, leave,             leaving,        say_goodbye},
      {execute,        leave,             leaving,        say_goodbye},
      {leaving,        board_has_all,     choose_task,    close_seat},

      {applying,       ended,             choose_task,    close_seat},
      {loading,        ended,             choose_task,    close_seat},
      {catching_up,    ended,             choose_task,    close_seat},
      {choose_subtask, ended,             choose_task,    close_seat},
      {execute,        ended,             choose_task,    close_seat},
      {leaving,        ended,             choose_task,    close_seat},
  });
}();
// clang-format on

}  // namespace

std::optional<Transition> transition_from(AgentState state, Trigger trigger) {
  const auto* const found = std::ranges::find_if(
      transitions, [&](const Transition& row) { return row.from == state && row.trigger == trigger; });
  return found == transitions.end() ? std::nullopt : std::optional(*found);
}

Mode mode_of(AgentState state) {
  switch (state) {
    case AgentState::init:
      return Mode::init;
    case AgentState::choose_task:
      return Mode::choose_task;
    case AgentState::wait:
      return Mode::wait;
    case AgentState::applying:
    case AgentState::loading:
    case AgentState::catching_up:
      return Mode::join_community;
    case AgentState::choose_subtask:
    case AgentState::leaving:
      return Mode::choose_subtask;
    case AgentState::execute:
      break;
  }
  return Mode::execute;
}

}  // namespace artel
