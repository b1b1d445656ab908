#include "agent/modes.hpp"

#include <doctest/doctest.h>

#include <set>

namespace artel {
namespace {

std::set<AgentState> states_reached_from(AgentState start, std::initializer_list<Trigger> triggers) {
  std::set<AgentState> reached{start};
  for (std::size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
    for (const AgentState state : std::set(reached)) {
      for (const Trigger trigger : triggers) {
        if (const auto transition = transition_from(state, trigger)) reached.insert(transition->to);
      }
    }
  }
  return reached;
}

TEST_CASE("from every state of a seat, both leaving and the task's end lead back to choosing a task") {
  for (std::size_t number = index_of(AgentState::applying); number <= index_of(AgentState::leaving); ++number) {
    const auto state = static_cast<AgentState>(number);
    CAPTURE(number);
    CHECK(states_reached_from(state, {Trigger::ended}) == std::set{state, AgentState::choose_task});
    CHECK(states_reached_from(state, {Trigger::leave, Trigger::board_has_all}).contains(AgentState::choose_task));
  }
}

TEST_CASE("a member does not leave before the board has its last entries") {
  for (const AgentState state : {AgentState::choose_subtask, AgentState::execute})
    CHECK(states_reached_from(state, {Trigger::leave}) == std::set{state, AgentState::leaving});
}

}  // namespace
}  // namespace artel
